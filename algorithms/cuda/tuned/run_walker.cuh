// Lists the runs of the index that may hold a box's conflicts. A run is the boxes of some cells in
// one row of one level's grid, which lie together in memory.
#pragma once

#include "algorithms/cuda/tuned/cell_index.cuh"

namespace nms::cuda::tuned {

// Several lanes share a box: each skips some runs, then takes every `stride`-th. The highest levels
// come first: they have the fewest cells, and the boxes that suppress most.
template <class T, bool kPlain>
class RunWalker {
 public:
  __device__ RunWalker(const CellIndex<T, kPlain>& index, const Box<T>& box, Group group,
                       int skipped)
      : index_(index),
        reach_(index.grid().reach_of(box, index.levels())),
        group_hash_(hash_group(group)),
        level_(max(reach_.levels.last, index.lowest_level()) + 1),
        y_(skipped) {}

  // Moves to the next run, if there is one.
  __device__ bool finds_run() {
    while (y_ > last_y_) {
      if (level_ <= reach_.levels.first) return false;
      const int skipped = y_ - last_y_ - 1;
      Window window = index_.grid().window(reach_, --level_);
      columns_ = window.x.size();
      const float cells = static_cast<float>(columns_) * static_cast<float>(window.y.size());
      if (cells > static_cast<float>(index_.size()) || index_.size() <= kTinyIndex) {
        // One run of all the boxes stands for this level and the rest.
        columns_ = 0;
        window.y = {0, 0};
        reach_.levels.first = level_;
      }
      x_ = window.x.first;
      y_ = window.y.first + skipped;
      last_y_ = window.y.last;
    }
    return true;
  }

  // The cells that the next run is read for. Hash collisions put other cells' boxes into a run too.
  // A caller that must see each box only once ignores those.
  struct Purpose {
    int level;
    int y;
    bool takes_all_below;

    __device__ bool covers(Cell cell) const {
      return takes_all_below ? cell.level <= level : cell.level == level && cell.y == y;
    }
  };

  __device__ Purpose purpose() const { return {level_, y_, columns_ == 0}; }

  __device__ Run take_run(int stride) {
    const Cell first{level_, x_, y_};
    y_ += stride;
    return columns_ == 0 ? index_.everything() : index_.run_of(group_hash_, first, columns_);
  }

 private:
  const CellIndex<T, kPlain>& index_;
  typename SpatialGrid<T, kPlain>::Reach reach_;
  std::uint32_t group_hash_;
  int level_;
  int y_;
  int last_y_ = -1;
  int x_ = 0;
  int columns_ = 0;
};

}  // namespace nms::cuda::tuned
