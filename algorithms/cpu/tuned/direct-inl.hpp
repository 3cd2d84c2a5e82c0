// Greedy NMS on a block by brute force: each pack is tested against every kept box. This is the
// fastest strategy while few boxes are kept. Compiled once per SIMD target.
#if defined(NMS_CPU_DIRECT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NMS_CPU_DIRECT_INL
#undef NMS_CPU_DIRECT_INL
#else
#define NMS_CPU_DIRECT_INL
#endif

#include "algorithms/cpu/tuned/block.hpp"
#include "algorithms/cpu/tuned/pair_test-inl.hpp"
#include "algorithms/cpu/tuned/tuning.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {

template <class T>
inline constexpr std::int32_t kMaxKeptDirectly =
    kKeptPerLane* hn::MaxLanes(hn::CappedTag<T, kPack>());

// `earlier` holds the `count` boxes kept so far, at most kMaxKeptDirectly. `boxes` repeats the
// block as an array of structs, from which a single box is quicker to copy. It stops once `cap`
// boxes are kept in all.
template <class T, bool kPlain>
HWY_INLINE void decide_directly(PairTest<T, kPlain> pair, const Page<T>* earlier,
                                std::int32_t count, const Page<T>& block, const Box<T>* boxes,
                                std::int32_t cap, BlockSet& kept) {
  static_assert(kMaxKeptDirectly<T> <= kBlock);
  const ScreenedTest<T, kPlain> test(pair);
  ManyPairTest<T, kPlain> many(test);
  std::array<typename ManyPairTest<T, kPlain>::Suppressor, kMaxKeptDirectly<T> + kBlock>
      suppressors;
  auto* end = suppressors.data();
  for (std::int32_t i = 0; i < count; i += kPack) many.inspect(earlier->boxes, i);
  for (std::int32_t i = 0; i < count; ++i)
    *end++ = many.suppressor(earlier->boxes[i], earlier->boxes.area[i]);

  const std::size_t size = block.size;
  std::uint64_t word = 0;
  for (std::size_t first = 0; first < size && end - suppressors.data() < cap; first += kPack) {
    std::uint32_t alive = kWholePack >> (std::max(first + kPack, size) - size);
    many.inspect(block.boxes, first);
    if (end != suppressors.data())
      alive &= ~many.suppressed({suppressors.data(), end}, block.boxes, first, alive);

    // Suppressed boxes are tested too and their result is masked, so that the tests can overlap.
    for (std::uint32_t left = alive; left != 0;) {
      const unsigned lane = std::countr_zero(left);
      left &= left - 1;
      const std::size_t i = first + lane;
      const T area = block.boxes.area[i];
      const std::uint32_t suppressed =
          left & conflicts<kPack>(test, block.boxes[i], area, block.boxes, first);
      const std::uint32_t lives = alive >> lane & 1;
      alive &= ~(suppressed & -lives);
      *end = many.suppressor(boxes[i], area);
      end += lives;
    }
    word = (first % kWord == 0 ? 0 : word) | std::uint64_t{alive} << (first % kWord);
    kept.set_word_from(first - first % kWord, word);
  }
}

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
