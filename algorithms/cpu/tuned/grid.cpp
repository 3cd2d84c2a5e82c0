// Greedy NMS on one group, in rank order, with all of its boxes in a grid. A kept box suppresses
// the boxes whose centres lie in its window, so a suppressed box never searches.
#include <limits>
#include <numeric>
#include <optional>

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

// Fits a grid to a sample of the boxes. It may give up if the searches would read too much of it.
template <class T, bool kPlain>
HWY_NOINLINE std::optional<Layout<T>> plan(PairTest<T, kPlain> pair, const RankedGroup<T>& group,
                                           bool may_give_up) {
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
  const Box<T> scene = bounding_box_of(centres, count);

  // The size of each window, as a share of the scene's.
  std::array<T, kBatch> widths;
  std::array<T, kBatch> heights;
  const SpatialGrid<T, kPlain> bounds(pair);
  const T per_width = steps_per_unit<T>(1, scene.x2 - scene.x1);
  const T per_height = steps_per_unit<T>(1, scene.y2 - scene.y1);
  for (std::int32_t i = 0; i < count; ++i) {
    const Box<T> window = window_of(bounds, sample[i]);
    const T most = pair.is_inert(sample[i]) ? 0 : 1;
    widths[i] = lesser((window.x2 - window.x1) * per_width, most);
    heights[i] = lesser((window.y2 - window.y1) * per_height, most);
  }
  const T width = std::reduce(widths.data(), widths.data() + count) / count;
  const T height = std::reduce(heights.data(), heights.data() + count) / count;
  const T area =
      std::transform_reduce(widths.data(), widths.data() + count, heights.data(), T{0}) / count;

  const std::int32_t cells = std::clamp(group.size / kBoxesPerCell, 1, kMaxCells);
  const auto bands =
      static_cast<std::int32_t>(std::clamp<double>(1 / (kWindowsPerBand * height) + 0.5, 1, cells));
  // A search reads whole bands, which adds the height of one to its window.
  const double share_read = bands == 1 ? width : area + width / bands;
  if (may_give_up && share_read > std::min(kLargestShareRead, kMaxBoxesRead / group.size)) {
    return std::nullopt;
  }
  return Layout<T>{{scene.x1, scene.x2, cells / bands}, {scene.y1, scene.y2, bands}};
}

template <class T, bool kPlain>
class GridWalk {
 public:
  GridWalk(PairTest<T, kPlain> pair, const RankedGroup<T>& group, const Layout<T>& layout,
           Scratch scratch)
      : group_(group),
        test_(pair),
        layout_(layout),
        grid_(pair, group, layout, scratch),
        suppressed_(scratch.take<std::uint16_t>(Grid<T, kPlain>::packs_for(group.size))) {
    std::fill_n(suppressed_, Grid<T, kPlain>::packs_for(group.size), 0);
  }

  bool run(bool may_give_up) {
    for (std::int32_t rank = 0; rank < group_.size && kept_ < group_.cap;) {
      rank = choose_searchers(rank);
      find_windows();
      const std::int64_t allowed = may_give_up
                                       ? group_.size * kGridTestsPerBox +
                                             rank * kGridTestsPerDecided + kept_ * kGridTestsPerKept
                                       : std::numeric_limits<std::int64_t>::max();
      search(allowed);
      if (tests_ > allowed) return false;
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
    const Grid<T, kPlain> grid = grid_;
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
    const Layout<T> layout = layout_;
    for (std::int32_t i = 0; i < whole_packs(count); ++i) {
      const Box<T> box = boxes_[i];
      const Box<T> window = window_of(bounds, box);
      // An inert box searches no cell.
      const std::int32_t mask = pair.is_inert(box) ? 0 : -1;
      const std::int32_t width = layout.x.cell_at(window.x2) + 1 - layout.x.cell_at(window.x1);
      const std::int32_t top = layout.cell_at(window.x1, window.y1);
      const std::int32_t bottom = layout.cell_at(window.x1, window.y2);
      top_cells_[i] = top;
      bottom_cells_[i] = bottom & mask;
      widths_[i] = width & mask;
    }
  }

  // Keeps each searcher that is still not suppressed, until `kept_` reaches the cap or `tests_`
  // passes `allowed`. A kept box marks itself and higher ranks too, but nothing reads those again.
  HWY_NOINLINE void search(std::int64_t allowed) {
    const ScreenedTest<T, kPlain> test = test_;
    const Grid<T, kPlain> grid = grid_;
    const RankedGroup<T> group = group_;
    const std::size_t band = layout_.x.cells;
    std::uint16_t* const suppressed = suppressed_;
    std::int64_t tests = tests_;
    std::int32_t kept = kept_;
    for (std::size_t i = 0, count = searchers_; i < count; ++i) {
      if (is_suppressed(suppressed, slots_[i])) continue;
      group.is_kept(ranks_[i]) = true;
      if (++kept == group.cap || tests > allowed) break;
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
  }

  Batch<T> boxes_;  // The searchers', as are the next five.
  Numbers ranks_, slots_;
  Numbers top_cells_, bottom_cells_, widths_;  // A window's left corners, and its cells in a band.
  RankedGroup<T> group_;
  ScreenedTest<T, kPlain> test_;
  Layout<T> layout_;
  Grid<T, kPlain> grid_;
  std::uint16_t* suppressed_;  // By pack, a bit for each lane.
  std::int32_t searchers_ = 0;
  std::int32_t kept_ = 0;
  std::int64_t tests_ = 0;
};

template <class T>
bool walk_grid(const RankedGroup<T>& group, bool may_give_up, Scratch scratch) {
  return with_simplest(group.pair, [&](auto pair) HWY_ATTR {
    const auto layout = plan(pair, group, may_give_up);
    return layout && GridWalk(pair, group, *layout, scratch).run(may_give_up);
  });
}

}  // namespace

constexpr auto& walk_grid_32 = walk_grid<float>;
constexpr auto& walk_grid_64 = walk_grid<double>;

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

HWY_EXPORT(walk_grid_32);
HWY_EXPORT(walk_grid_64);

template <class T>
bool suppress_by_grid(const RankedGroup<T>& group, bool may_give_up, Scratch scratch) {
  if constexpr (sizeof(T) == 4) {
    return HWY_DYNAMIC_DISPATCH(walk_grid_32)(group, may_give_up, scratch);
  } else {
    return HWY_DYNAMIC_DISPATCH(walk_grid_64)(group, may_give_up, scratch);
  }
}

template bool suppress_by_grid(const RankedGroup<float>&, bool, Scratch);
template bool suppress_by_grid(const RankedGroup<double>&, bool, Scratch);

}  // namespace nms::cpu
#endif
