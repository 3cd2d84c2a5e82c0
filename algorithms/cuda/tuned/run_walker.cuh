// Lists the runs of the index that may hold a box's conflicts. A run is the boxes of some cells in
// one row of one level's grid, which lie together in memory.
#pragma once

#include "algorithms/cuda/tuned/cell_index.cuh"

namespace nms::cuda::tuned {

// The cells that a run is read for. Hash collisions put other cells' boxes into a run too. A caller
// that must see each box only once ignores those.
struct RunPurpose {
  int y;
  std::int16_t level;
  bool takes_all_below;

  __device__ bool covers(Cell cell) const {
    return takes_all_below ? cell.level <= level : cell.level == level && cell.y == y;
  }
};

// Several lanes share a box: they take its runs in turn. The highest levels come first: they have
// the fewest cells, and the boxes that suppress most.
//
// With kOnlyAhead, the box must be in the index. The walk then covers the higher levels, and what
// follows the box in its own: the rest of its row, and the later rows. Of any two boxes, one is
// ahead of the other. So walks from all boxes find each pair, with half the work. Such a walk has
// only a few rows on each level, so its lanes split into teams, which take the levels in turn. A
// lane then works out just one window, and knows at once when it is done.
template <class T, bool kPlain, bool kOnlyAhead>
class RunWalker {
 public:
  // This lane is number `part` of the query's `lanes`. The query must outlive the walker, which
  // reads it again for each run instead of holding its reach in registers.
  __device__ RunWalker(const CellIndex<T, kPlain>& index, const Entry<T>& query, int part,
                       int lanes)
      : index_(index), query_(query), y_(part), lanes_(lanes) {}

  __device__ bool is_done() const { return rest_.size == 0 && y_ > last_y_ && !has_levels_left(); }

  __device__ void stop() {
    rest_ = {};
    last_y_ = y_ - 1;
    first_level_ = level_;
  }

  // The whole warp calls this. It gives the lane's next run, or its next piece if the run is longer
  // than `longest` or wraps round the index's end. A lane that is done gets an empty one.
  __device__ Run take_run(unsigned longest) {
    const auto end = static_cast<unsigned>(index_.size());
    bool is_own_row = false;
    const bool begins = rest_.size == 0 && !is_done() && finds_run(is_own_row);
    __syncwarp();
    if (begins) {
      rest_ = columns_ == 0 ? index_.everything()
                            : index_.run_of(hash_group(query_.group), {level_, x_, y_}, columns_);
      if (is_own_row) {
        const auto own = static_cast<unsigned>(query_.position);
        rest_ = {own + 1, rest_.size - (own + 1 - rest_.begin + (own < rest_.begin ? end : 0))};
      }
      y_ += lanes_ >> team_shift_;
    }
    const unsigned begin = rest_.begin == end ? 0 : rest_.begin;
    const unsigned size = min(min(rest_.size, longest), end - begin);
    rest_ = {begin + size, rest_.size - size};
    return {begin, size};
  }

  // Of the run that was taken last.
  __device__ RunPurpose purpose() const {
    return {y_ - lanes_, static_cast<std::int16_t>(level_), columns_ == 0};
  }

 private:
  __device__ int teams() const { return kOnlyAhead ? 1 << team_shift_ : 1; }
  __device__ bool has_levels_left() const { return level_ - teams() >= first_level_; }

  // Moves to the next run, if there is one.
  __device__ bool finds_run(bool& is_own_row) {
    if (y_ <= last_y_) return true;
    const Levelling levelling = index_.levelling();
    const auto reach = index_.grid().reach_of(query_.box, index_.levels(), levelling.skew);
    const Cell own = index_.cell_of(query_.box);
    if (level_ == kBeyondLevels) {
      first_level_ = kOnlyAhead ? own.level : reach.levels.first;
      const int last_level = max(reach.levels.last, levelling.lowest);
      if (kOnlyAhead) team_shift_ = kWarp - __clz(min(last_level - first_level_, lanes_ - 1));
      level_ = last_level + teams() - (y_ & (teams() - 1));
      y_ >>= team_shift_;
    }
    while (y_ > last_y_) {
      if (!has_levels_left()) return false;
      const int skipped = y_ - last_y_ - 1;
      Window window = index_.grid().window(reach, level_ -= teams(), levelling.skew);
      is_own_row = kOnlyAhead && level_ == own.level && skipped == 0;
      if (kOnlyAhead && level_ == own.level) window.y.first = own.y;
      columns_ = window.x.size();
      const float cells = static_cast<float>(columns_) * static_cast<float>(window.y.size());
      if (cells > static_cast<float>(index_.size())) {
        // One run of all the boxes stands for this level and the rest.
        columns_ = 0;
        window.y = {0, 0};
        first_level_ = level_;
        is_own_row = false;
      }
      x_ = window.x.first;
      y_ = window.y.first + skipped;
      last_y_ = window.y.last;
    }
    return true;
  }

  const CellIndex<T, kPlain>& index_;
  const Entry<T>& query_;
  int y_;  // The next row of cells. Before the walk, how many runs the lane skips.
  int lanes_;
  int team_shift_ = 0;
  int level_ = kBeyondLevels;  // Until the walk has begun.
  int first_level_ = -kBeyondLevels;
  int last_y_ = -1;
  int x_ = 0;
  int columns_ = 0;
  Run rest_{};
};

}  // namespace nms::cuda::tuned
