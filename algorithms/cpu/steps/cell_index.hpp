// The neighbour search on the CPU: gives each box of one group a position, so that the boxes
// within reach of any box lie in a few runs of positions.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>

#include "algorithms/arena.hpp"
#include "algorithms/spatial_grid.hpp"

namespace nms::cpu {

template <class T>
class CellIndex {
 public:
  static constexpr std::int32_t kInert = -1;

  CellIndex(Arena& arena, std::int32_t capacity, const PairTest<T>& pair)
      : pair_(pair),
        grid_(pair),
        starts_(arena.take<std::int32_t>(buckets_for(capacity) + 1)),
        positions_(arena.take<std::int32_t>(capacity)) {}

  void build(std::span<const Box<T>> boxes) {
    buckets_ = buckets_for(boxes.size());
    levels_ = {kBeyondLevels, -kBeyondLevels};
    std::fill_n(starts_, buckets_ + 1, 0);

    // A counting sort by bucket. positions_ holds a box's bucket until its place is known.
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      positions_[i] = kInert;
      if (pair_.is_inert(boxes[i])) continue;
      const Cell cell = grid_.cell_of(boxes[i]);
      levels_ = {std::min(levels_.first, cell.level), std::max(levels_.last, cell.level)};
      positions_[i] = static_cast<std::int32_t>(bucket_of(cell));
      ++starts_[positions_[i]];
    }
    std::inclusive_scan(starts_, starts_ + buckets_ + 1, starts_);
    for (std::int32_t& position : std::span(positions_, boxes.size())) {
      if (position != kInert) position = --starts_[position];
    }
  }

  std::int32_t size() const { return starts_[buckets_]; }

  // kInert for a box that conflicts with nothing.
  std::int32_t position_of(std::int32_t box) const { return positions_[box]; }

  // Calls visit(begin, end) for runs of positions that hold every box in conflict with `box`.
  // They also hold others, and may overlap.
  template <class Visit>
  void for_each_run(const Box<T>& box, Visit visit) const {
    const auto reach = grid_.reach_of(box, levels_);
    if (grid_.is_wider_than(reach, size())) return visit(0, size());
    for (std::int32_t level = reach.levels.first; level <= reach.levels.last; ++level) {
      const Window window = grid_.window(reach, level);
      for (std::int32_t y = window.y.first; y <= window.y.last; ++y) {
        const std::uint32_t first = bucket_of({level, window.x.first, y});
        const std::uint32_t end = first + window.x.size();
        visit(starts_[first], starts_[std::min(end, buckets_)]);
        if (end > buckets_) visit(0, starts_[end - buckets_]);
      }
    }
  }

 private:
  static std::uint32_t buckets_for(std::size_t boxes) {
    return static_cast<std::uint32_t>(std::bit_ceil(2 * boxes));
  }

  std::uint32_t bucket_of(Cell cell) const { return hash_cell(0, cell) & (buckets_ - 1); }

  PairTest<T> pair_;
  SpatialGrid<T> grid_;
  std::int32_t* starts_;
  std::int32_t* positions_;
  std::uint32_t buckets_ = 0;
  Interval levels_{};
};

}  // namespace nms::cpu
