// Up to 512 boxes of consecutive ranks, and which of them are still alive. Pair tests are queued
// and run in batches, so that no branch hangs on an outcome. Compiled for each target.
#if defined(NMS_CPU_BLOCK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NMS_CPU_BLOCK_INL
#undef NMS_CPU_BLOCK_INL
#else
#define NMS_CPU_BLOCK_INL
#endif

#include <cstring>

#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/strips-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {

template <class T>
struct Page {
  BoxColumns<T, kBlockColumn> boxes;
  Columns<T, kBlockColumn> cores;
  Box<T> bounds;  // Holds every core.
  std::int32_t size;
};

// Eight sets, twice a block long, that start after bit 0 to 7 of their middle byte.
inline constexpr auto kSteps = [] {
  std::array<std::array<std::uint8_t, 2 * kOctets>, 8> steps{};
  for (std::size_t bit = 0; bit < steps.size(); ++bit) {
    for (std::size_t byte = kOctets; byte < steps[bit].size(); ++byte) steps[bit][byte] = 0xFF;
    steps[bit][kOctets] = static_cast<std::uint8_t>(0xFE << bit);
  }
  return steps;
}();

// The set of the boxes after box `i`.
HWY_INLINE const std::uint8_t* after(std::size_t i) { return &kSteps[i % 8][kOctets - i / 8]; }

template <class T>
class Block {
 public:
  explicit Block(PairTest<T> pair) : pair_(pair) {}

  const Page<T>& page() const { return page_; }

  // The forecast cost of all that was done since load().
  double cost() const { return look_ups_ * kLookUpCost + tests_ * kOctetTestCost; }

  void load(const RankedGroup<T> group, Range ranks) {
    const std::int32_t size = page_.size = ranks.size();
    look_ups_ = tests_ = 0;
    std::array<Box<T>, kBlock + kPack> boxes;
#pragma GCC unroll 4
    for (std::int32_t i = 0; i < size; ++i) boxes[i] = group.box(ranks.begin + i);
    std::fill_n(&boxes[size], kPack, Box<T>{});
    for (std::int32_t i = 0; i < size; i += kPack) fill_pack(&boxes[i], page_.boxes, i);
    const std::uint8_t* beyond = after(size - 1);
    for (std::size_t octet = 0; octet < kOctets; ++octet) alive_[octet] = ~beyond[octet];
  }

  // Must precede strike_with() and resolve<true>().
  void build_screen() {
    const SpatialGrid<T> grid(pair_);
    for (std::int32_t i = 0; i < page_.size; i += kPack) {
      fill_cores(pair_, grid, page_.boxes, page_.cores, i);
    }
    page_.bounds = hull_of(page_.cores, page_.size);
    strips_.build(page_.cores, page_.size, page_.bounds, spans_);
  }

  // Strikes the boxes that conflict with a page of kept boxes.
  void strike_with(const Page<T>& kept) {
    if (!touch(kept.bounds, page_.bounds)) return;
    const std::int32_t size = kept.size;
    look_ups_ += size;
    Spans spans;
    strips_.locate(kept.cores, size, spans);

    // Most kept boxes are near nothing, and drop out here.
    std::array<std::uint64_t, kBlock> octets;
    std::array<std::int32_t, kBlock> strikers;
    std::size_t found = 0;
    for (std::int32_t i = 0; i < size; ++i) {
      const std::uint64_t near = strips_.octets_near(spans, i, alive_.data());
      octets[found] = near;
      strikers[found] = i;
      found += near != 0 ? 1 : 0;
    }

    for (std::size_t i = 0; i < found;) {
      const std::uint64_t alive = living_octets();
      Test* end = queue_.data();
      for (; i < found && !is_full(end); ++i) end = enqueue(end, strikers[i], octets[i] & alive);
      run_tests<false>(kept, end);
    }
  }

  // Greedy suppression inside the block. Those left alive are kept.
  template <bool kScreened>
  void resolve() {
    const std::uint64_t all_octets = living_octets();
    Test* end = queue_.data();
    for (std::int32_t first = 0; first < page_.size; first += 64) {
      for (std::uint64_t left = alive_from(first); left != 0;) {
        const std::int32_t i = first + std::countr_zero(left);
        left &= left - 1;
        end = enqueue(end, i,
                      kScreened ? strips_.octets_near(spans_, i, alive_.data(), after(i))
                                : all_octets & (~std::uint64_t{0} << (i / 8)));
        if (!is_full(end)) continue;
        run_tests<true>(page_, end);
        end = queue_.data();
        left &= alive_from(first);
      }
    }
    run_tests<true>(page_, end);
  }

  // The bits of 64 boxes.
  std::uint64_t alive_from(std::int32_t first) const {
    std::uint64_t word = 0;
    std::memcpy(&word, &alive_[first / 8], sizeof word);
    return word;
  }

 private:
  using Test = std::uint32_t;  // The striking box x kOctets + an octet.
  static constexpr int kWrittenAtOnce = 4;

  HWY_INLINE std::uint64_t living_octets() const {
    return ~bits_where<std::uint8_t, kOctets>([&](auto d, std::size_t first) HWY_ATTR {
      return hn::Eq(hn::Load(d, &alive_[first]), hn::Zero(d));
    });
  }

  bool is_full(const Test* end) const { return end >= &queue_[kQueuedTests]; }

  // Writes past the new end rather than branch on each octet.
  static HWY_INLINE Test* enqueue(Test* end, std::int32_t striker, std::uint64_t octets) {
    Test* const new_end = end + std::popcount(octets);
    do {
      for (int i = 0; i < kWrittenAtOnce; ++i) {
        *end++ = striker * kOctets + std::countr_zero(octets);
        octets &= octets - 1;
      }
    } while (octets != 0);
    return new_end;
  }

  // The queue is in rank order, so a striker of this block has met all who could strike it.
  template <bool kOwnStrikers>
  HWY_NOINLINE void run_tests(const Page<T>& strikers, const Test* end) {
    const PairTest<T> pair = pair_;
    tests_ += end - queue_.data();
    for (const Test* test = queue_.data(); test != end; ++test) {
      const std::size_t i = *test / kOctets;
      const std::size_t octet = *test % kOctets;
      std::uint32_t struck = conflicts<8>(pair, strikers.boxes, i, page_.boxes, 8 * octet);
      if constexpr (kOwnStrikers) struck &= after(i)[octet] & -(alive_[i / 8] >> (i % 8) & 1U);
      alive_[octet] &= ~struck;
    }
  }

  Page<T> page_;
  Strips<T> strips_;
  Spans spans_;
  alignas(64) std::array<std::uint8_t, kOctets> alive_;
  std::array<Test, kQueuedTests + kOctets + kWrittenAtOnce> queue_;
  PairTest<T> pair_;
  std::int64_t look_ups_ = 0;
  std::int64_t tests_ = 0;
};

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
