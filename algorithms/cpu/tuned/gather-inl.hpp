// Reads the boxes of scattered rows into columns. Compiled once per SIMD target.
#if defined(NMS_CPU_GATHER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NMS_CPU_GATHER_INL
#undef NMS_CPU_GATHER_INL
#else
#define NMS_CPU_GATHER_INL
#endif

#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
// A vector of the whole boxes of rows[0], rows[4], rows[8] and so on.
template <class D>
HWY_INLINE hn::Vec<D> every_fourth(D d, const Box<float>* boxes, const std::int32_t* rows) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::LoadU(d, reinterpret_cast<const float*>(boxes + *rows));
  } else {
    constexpr hn::Half<D> half;
    return hn::Combine(d, every_fourth(half, boxes, rows + hn::MaxLanes(half)),
                       every_fourth(half, boxes, rows));
  }
}

// Transposes four boxes in each 128 bits of a vector, which takes no shuffle across them.
template <bool kPlain, std::size_t kSize>
HWY_INLINE void transpose_pack(PairTest<float, kPlain> pair, const Box<float>* boxes,
                               const std::int32_t* rows, BoxColumns<float, kSize>& to,
                               std::size_t first) {
  constexpr hn::CappedTag<float, kPack> d;
  for (std::size_t lane = 0; lane < kPack; lane += hn::MaxLanes(d)) {
    const auto box0 = every_fourth(d, boxes, rows + lane);
    const auto box1 = every_fourth(d, boxes, rows + lane + 1);
    const auto box2 = every_fourth(d, boxes, rows + lane + 2);
    const auto box3 = every_fourth(d, boxes, rows + lane + 3);
    const auto even_lows = hn::InterleaveLower(d, box0, box2);
    const auto odd_lows = hn::InterleaveLower(d, box1, box3);
    const auto even_highs = hn::InterleaveUpper(d, box0, box2);
    const auto odd_highs = hn::InterleaveUpper(d, box1, box3);
    store_boxes(pair, hn::InterleaveLower(d, even_lows, odd_lows),
                hn::InterleaveUpper(d, even_lows, odd_lows),
                hn::InterleaveLower(d, even_highs, odd_highs),
                hn::InterleaveUpper(d, even_highs, odd_highs), to, first + lane);
  }
}
#endif

// Fills a pack of columns with the boxes of `rows`. Lanes from `count` on get empty boxes.
template <class T, bool kPlain, std::size_t kSize>
HWY_INLINE void gather_pack(PairTest<T, kPlain> pair, const RankedGroup<T>& group,
                            const std::int32_t* rows, std::int32_t count, BoxColumns<T, kSize>& to,
                            std::size_t first) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(T) == 4) {
    if (count >= kPack && !group.repairs_corners) {
      return transpose_pack(pair, group.boxes, rows, to, first);
    }
  }
#endif
  std::array<Box<T>, kPack> boxes;
  for (std::int32_t i = 0; i < kPack; ++i) {
    boxes[i] = i < count ? group.boxes[rows[i]] : pair.empty_box();
  }
  for (std::int32_t i = 0; group.repairs_corners && i < std::min(count, kPack); ++i) {
    boxes[i] = with_ordered_corners(boxes[i]);
  }
  fill_pack(pair, boxes.data(), to, first);
}

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
