// Greedy NMS on one group, in rank order, with all of its boxes in a grid. A kept box suppresses
// the boxes whose centres lie in its window, so a suppressed box never searches.
#include <limits>
#include <numeric>
#include <span>

#include "algorithms/cpu/tuned/dispatch.hpp"
#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/grid.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/grid-inl.hpp"
#include "algorithms/cpu/tuned/pair_test-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

// The least and the greatest of the centres, but for a few that are far off. Those would stretch
// the cells until all the others shared one.
template <class T>
HWY_INLINE std::pair<T, T> extent_of(std::span<const T> centres) {
  // The lowest centres and the highest, the outermost first.
  std::array<T, kGridOutliers + 1> lows;
  std::array<T, kGridOutliers + 1> highs;
  lows.fill(Scalar<T>::kLargest);
  highs.fill(-Scalar<T>::kLargest);
  for (const T centre : centres) {
    for (int i = kGridOutliers; i > 0; --i) {
      lows[i] = lesser(lows[i], greater(lows[i - 1], centre));
      highs[i] = greater(highs[i], lesser(highs[i - 1], centre));
    }
    lows[0] = lesser(lows[0], centre);
    highs[0] = greater(highs[0], centre);
  }
  const T far_off = kFarOffSpans * (highs.back() - lows.back());
  T low = lows.back();
  T high = highs.back();
  for (int i = kGridOutliers - 1; i >= 0; --i) {
    if (lows.back() - lows[i] <= far_off) low = lows[i];
    if (highs[i] - highs.back() <= far_off) high = highs[i];
  }
  return {low, high};
}

// In a large group, one sampled window as large as the scene would outweigh all the others.
template <class T>
HWY_INLINE void forget_few_vast(std::span<T, kBatch> widths, std::span<T, kBatch> heights) {
  const auto is_vast = [&](int i) { return widths[i] * heights[i] > T{kLargestShareRead}; };
  int vast = 0;
  for (int i = 0; i < kBatch; ++i) vast += is_vast(i) ? 1 : 0;
  if (vast == 0 || vast > kGridOutliers) return;
  for (int i = 0; i < kBatch; ++i) {
    if (is_vast(i)) widths[i] = heights[i] = 0;
  }
}

template <class T>
struct Plan {
  CellLayout<T> layout;
  bool reads_too_much;  // By the forecast of its searches.
};

// Fits a grid to a sample of the boxes.
template <class T, bool kPlain>
HWY_NOINLINE Plan<T> plan_for(PairTest<T, kPlain> pair, const RankedGroup<T>& group) {
  const std::int32_t count = std::min(whole_packs(group.size / kRowsPerGridSample + 1), kBatch);
  const std::int32_t stride = group.size / count;
  std::array<std::int32_t, kBatch> rows;
  for (std::int32_t i = 0; i < count; ++i) rows[i] = group.row(i * stride);
  Batch<T> sample;
  for (std::int32_t i = 0; i < count; i += kPack) {
    gather_pack(pair, group, &rows[i], kPack, sample, i);
  }
  Columns<T, kBatch> centres;
  for (std::int32_t i = 0; i < count; ++i) centres.set(i, centre_of(sample[i]));
  const auto [left, right] = extent_of<T>(std::span(centres.x1).first(count));
  const auto [top, bottom] = extent_of<T>(std::span(centres.y1).first(count));
  const Box<T> scene{left, top, right, bottom};

  // The size of each window, as a share of the scene's.
  std::array<T, kBatch> widths;
  std::array<T, kBatch> heights;
  const SpatialGrid<T, kPlain> bounds(pair);
  const T per_width = steps_per_unit<T>(1, scene.x2 - scene.x1);
  const T per_height = steps_per_unit<T>(1, scene.y2 - scene.y1);
  for (std::int32_t i = 0; i < count; ++i) {
    const Box<T> window = bounds.centres_in_reach(sample[i]);
    // An inert box searches nothing, and its window may be flipped or NaN.
    const bool is_inert = pair.is_inert(sample[i]);
    const T width = lesser((window.x2 - window.x1) * per_width, T{1});
    const T height = lesser((window.y2 - window.y1) * per_height, T{1});
    widths[i] = is_inert ? 0 : width;
    heights[i] = is_inert ? 0 : height;
  }
  if (count == kBatch) forget_few_vast<T>(widths, heights);
  const T width = std::reduce(widths.data(), widths.data() + count) / count;
  const T height = std::reduce(heights.data(), heights.data() + count) / count;
  const T area =
      std::transform_reduce(widths.data(), widths.data() + count, heights.data(), T{0}) / count;

  static_assert(kLargestGrid / kBoxesPerCell <= 1 << 24, "a float must hold each cell's number");
  const std::int32_t cells = std::max(group.size / kBoxesPerCell, 1);
  const auto bands =
      static_cast<std::int32_t>(std::clamp<double>(1 / (kWindowsPerBand * height) + 0.5, 1, cells));
  // A search reads whole bands, which adds the height of one to its window.
  const double share_read = bands == 1 ? width : area + width / bands;
  return {{{scene.x1, scene.x2, cells / bands}, {scene.y1, scene.y2, bands}},
          share_read > std::min(kLargestShareRead, kMaxBoxesRead / group.size)};
}

template <class T, bool kPlain>
class GridWalk {
 public:
  GridWalk(PairTest<T, kPlain> pair, const RankedGroup<T>& group, const CellLayout<T>& layout,
           Scratch scratch)
      : group_(group),
        test_(pair),
        layout_(layout),
        grid_(pair, group, layout, scratch),
        suppressed_(scratch.take<std::uint16_t>(CentreGrid<T, kPlain>::packs_for(group.size))) {
    std::fill_n(suppressed_, CentreGrid<T, kPlain>::packs_for(group.size), 0);
  }

  bool run(bool may_give_up) {
    for (std::int32_t rank = 0; rank < group_.size && kept_ < group_.cap;) {
      rank = choose_searchers(rank);
      find_windows();
      // To finish the last searchers costs less than to start again.
      const std::int64_t allowed = may_give_up && rank < group_.size
                                       ? group_.size * kGridTestsPerBox +
                                             rank * kGridTestsPerDecided + kept_ * kGridTestsPerKept
                                       : std::numeric_limits<std::int64_t>::max();
      if (!search(allowed)) return false;
    }
    return true;
  }

 private:
  using Numbers = std::array<std::uint32_t, kBatch>;

  static HWY_INLINE bool is_suppressed(const std::uint16_t* suppressed, std::uint32_t slot) {
    return (suppressed[slot / kPack] >> (slot % kPack) & 1U) != 0;
  }

  // The searchers are the next boxes that are not yet suppressed. Returns the rank after them.
  HWY_NOINLINE std::int32_t choose_searchers(std::int32_t first) {
    const CentreGrid<T, kPlain> grid = grid_;
    const std::uint16_t* const suppressed = suppressed_;
    const std::size_t size = group_.size;
    std::size_t rank = first;
    std::size_t count = 0;
    while (count < kBatch / 2 && rank < size) {
#pragma GCC unroll 4
      for (const std::size_t end = std::min(rank + kBatch - count, size); rank < end; ++rank) {
        ranks_[count] = rank;
        count += is_suppressed(suppressed, grid.slot(rank)) ? 0 : 1;
      }
    }
    searchers_ = count;
    return rank;
  }

  HWY_NOINLINE void find_windows() {
    const PairTest<T, kPlain> pair = test_.pair();
    const std::int32_t count = searchers_;
    std::array<std::int32_t, kBatch> rows;
    for (std::int32_t i = 0; i < count; ++i) {
      rows[i] = grid_.row(ranks_[i]);
      slots_[i] = grid_.slot(ranks_[i]);
    }
    for (std::int32_t i = 0; i < count; i += kPack) {
      gather_pack(pair, group_, &rows[i], count - i, boxes_, i);
    }
    const SpatialGrid<T, kPlain> bounds(pair);
    const CellLayout<T> layout = layout_;
    for (std::int32_t i = 0; i < whole_packs(count); ++i) {
      const Box<T> box = boxes_[i];
      const Box<T> window = bounds.centres_in_reach(box);
      // An inert box gets an empty run in one band, so it tests one pack in vain.
      const std::int32_t mask = pair.is_inert(box) ? 0 : -1;
      const std::int32_t width = layout.x.cell_at(window.x2) + 1 - layout.x.cell_at(window.x1);
      const std::int32_t top = layout.cell_at(window.x1, window.y1);
      const std::int32_t bottom = layout.cell_at(window.x1, window.y2);
      top_cells_[i] = top;
      bottom_cells_[i] = bottom & mask;
      widths_[i] = width & mask;
    }
  }

  // Keeps each searcher that is still not suppressed, up to the cap. Returns false if one is left
  // when `tests_` has passed `allowed`. A kept box marks itself and earlier ranks too, but nothing
  // reads those again.
  HWY_NOINLINE bool search(std::int64_t allowed) {
    const ScreenedTest<T, kPlain> test = test_;
    const CentreGrid<T, kPlain> grid = grid_;
    const RankedGroup<T> group = group_;
    const std::size_t band = layout_.x.cells;
    std::uint16_t* const suppressed = suppressed_;
    std::int64_t tests = tests_;
    std::int32_t kept = kept_;
    for (std::size_t i = 0, count = searchers_; i < count; ++i) {
      if (is_suppressed(suppressed, slots_[i])) continue;
      if (tests > allowed) return false;
      group.is_kept(ranks_[i]) = true;
      if (++kept == group.cap) break;
      const Box<T> box = boxes_[i];
      const T area = boxes_.area[i];
      // To test a pack in vain costs less than to branch on whether a run is empty.
      std::size_t cell = top_cells_[i];
      do {
        std::size_t pack = grid.first_slot(cell) / kPack;
        const std::size_t end = grid.first_slot(cell + widths_[i]);
        do {
          suppressed[pack] |= conflicts<kPack>(test, box, area, grid.pack(pack), 0);
          ++tests;
        } while (++pack * kPack < end);
        cell += band;
      } while (cell <= bottom_cells_[i]);
    }
    tests_ = tests;
    kept_ = kept;
    return true;
  }

  Batch<T> boxes_;  // The searchers', as are the next five.
  Numbers ranks_, slots_;
  // A window's first cell in its top band and in its bottom band, and how many it has in each.
  Numbers top_cells_, bottom_cells_, widths_;
  RankedGroup<T> group_;
  ScreenedTest<T, kPlain> test_;
  CellLayout<T> layout_;
  CentreGrid<T, kPlain> grid_;
  std::uint16_t* suppressed_;  // By pack, a bit for each lane.
  std::int32_t searchers_ = 0;
  std::int32_t kept_ = 0;
  std::int64_t tests_ = 0;
};

template <class T>
bool walk_grid(const RankedGroup<T>& group, bool may_give_up, Scratch scratch) {
  return with_simplest(group.pair, [&](auto pair) HWY_ATTR {
    const Plan<T> plan = plan_for(pair, group);
    if (may_give_up && plan.reads_too_much) return false;
    return GridWalk(pair, group, plan.layout, scratch).run(may_give_up);
  });
}

}  // namespace

NMS_INSTANTIATE(walk_grid, float, double);

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

NMS_EXPORT(walk_grid);

template <class T>
bool suppress_by_grid(const RankedGroup<T>& group, bool may_give_up, Scratch scratch) {
  return NMS_DISPATCH(walk_grid, T)(group, may_give_up, scratch);
}

template bool suppress_by_grid(const RankedGroup<float>&, bool, Scratch);
template bool suppress_by_grid(const RankedGroup<double>&, bool, Scratch);

}  // namespace nms::cpu
#endif
