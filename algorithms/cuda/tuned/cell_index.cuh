// The neighbour search: a hash table of the cells of SpatialGrid, filled by a counting sort. It
// knows nothing of suppression; it offers each box the boxes that may conflict with it.
#pragma once

#include "algorithms/cuda/tuned/board.cuh"
#include "algorithms/cuda/tuned/buckets.cuh"
#include "algorithms/spatial_grid.hpp"

namespace nms::cuda::tuned {

template <class T>
class CellIndex {
 public:
  struct Summary {
    int boxes;
    Interval levels;
    float pairs;  // Of boxes that share a bucket.
  };

  CellIndex(Arena& arena, int capacity, const PairTest<T>& pair, const Buckets& buckets)
      : grid_(pair),
        buckets_(buckets),
        boxes_(arena.take<Box<T>>(capacity)),
        ranks_(arena.take<int>(capacity)),
        block_summaries_(arena.take<Summary>(kThreads)) {}

  // Plans an index of the ranks that `selects` accepts, none of them inert. Contains barriers.
  template <class Selects>
  __device__ void count(const Board<T>& board, Selects selects) const {
    const Summary nothing{0, {kBeyondLevels, -kBeyondLevels}, 0};
    Summary found = nothing;
    for_each_index(board.count, [&](int rank) {
      const Box<T> box = board.boxes[rank];
      const std::uint32_t group_hash = hash_group(board.group(rank));
      int bucket = Buckets::kNone;
      if (selects(rank, box)) {
        const Cell cell = grid_.cell_of(box);
        bucket = bucket_of(group_hash, cell);
        found.levels = {min(found.levels.first, cell.level), max(found.levels.last, cell.level)};
      }
      found.pairs += static_cast<float>(buckets_.add(rank, bucket));
    });
    buckets_.sum_up(buckets_.capacity(), [&] {
      found = combine(found);
      if (threadIdx.x == 0) block_summaries_[blockIdx.x] = found;
    });

    Summary all = combine(threadIdx.x < gridDim.x ? block_summaries_[threadIdx.x] : nothing);
    all.boxes = buckets_.items();
    if (threadIdx.x == 0) in_shared_memory<Summary>() = all;
    __syncthreads();
  }

  // Of the last count(); the same in every thread of the grid.
  __device__ const Summary& summary() const { return in_shared_memory<Summary>(); }

  // Carries out the last count(). Ends with a barrier.
  __device__ void fill(const Board<T>& board) const {
    for_each_index(board.count, [&](int rank) {
      const auto [bucket, slot] = buckets_.place_of(rank);
      const Box<T> box = board.boxes[rank];
      if (bucket == Buckets::kNone) return;
      const int position = buckets_.start_of(bucket) + slot;
      boxes_[position] = box;
      ranks_[position] = rank;
    });
    grid_barrier();
  }

  __device__ int rank_of_blocker(int entry) const { return entry; }

  // A warp searches for the ranks first + lane of the lanes in `wanted`. Every lane gets the calls
  // visit(active, query lane, other rank, other box), which may clear bits of `wanted`. Each
  // indexed box that conflicts with a query comes at least once, among others of any group.
  template <class Visit>
  __device__ void for_each_neighbour(const Board<T>& board, int first, unsigned& wanted,
                                     Visit visit) const {
    // Level 1: a lane has a query. One that reaches too far gets a single run of all the boxes.
    int level_count = 0;
    if (has_bit(wanted, lane())) {
      const auto reach = grid_.reach_of(board.boxes[first + lane()], summary().levels);
      level_count = grid_.is_wider_than(reach, summary().boxes) ? -1 : max(reach.levels.size(), 0);
    }
    const unsigned too_wide = ballot(level_count < 0);
    deal_out(abs(level_count), lane(), wanted, [&](bool active, int query, int level_offset) {
      // Level 2: a lane has the window of a query at one level.
      Cell corner{};
      int columns = 0;
      int rows = active ? 1 : 0;
      std::uint32_t group_hash = 0;
      if (active && !has_bit(too_wide, query)) {
        const auto reach = grid_.reach_of(board.boxes[first + query], summary().levels);
        const int level = reach.levels.first + level_offset;
        const Window window = grid_.window(reach, level);
        corner = {level, window.x.first, window.y.first};
        columns = window.x.size();
        rows = window.y.size();
        group_hash = hash_group(board.group(first + query));
      }
      deal_out(rows, query, wanted, [&](bool row_active, int owner, int row) {
        // Level 3: a lane has one row of a window, which is one run of the table.
        const Cell cell{from_lane(corner.level, owner), from_lane(corner.x, owner),
                        from_lane(corner.y, owner) + row};
        const int bucket = bucket_of(from_lane(group_hash, owner), cell);
        const int run_columns = from_lane(columns, owner);
        const Run run = row_active ? run_of(bucket, run_columns) : Run{};
        visit_runs(run, from_lane(query, owner), wanted, visit);
      });
    });
  }

 private:
  // Positions past the last box wrap round to the first.
  struct Run {
    int begin;
    int size;
  };

  // The block's levels and pairs, valid in its first warp.
  __device__ static Summary combine(Summary own) {
    __shared__ Summary warps[kWarpsPerBlock];
    const auto across_warp = [](Summary part) {
      return Summary{0,
                     {warp_reduce(part.levels.first, cg::less<int>()),
                      warp_reduce(part.levels.last, cg::greater<int>())},
                     warp_reduce(part.pairs, cg::plus<float>())};
    };
    own = across_warp(own);
    if (lane() == 0) warps[warp_in_block()] = own;
    __syncthreads();
    return warp_in_block() == 0 ? across_warp(warps[lane()]) : own;
  }

  __device__ int bucket_of(std::uint32_t group_hash, Cell cell) const {
    return static_cast<int>(hash_cell(group_hash, cell) & (buckets_.capacity() - 1));
  }

  // No columns stands for the whole table.
  __device__ Run run_of(int bucket, int columns) const {
    if (columns == 0) return {0, summary().boxes};
    const int begin = buckets_.start_of(bucket);
    const int end = buckets_.start_of((bucket + columns) & (buckets_.capacity() - 1));
    return {begin, end - begin + (bucket + columns >= buckets_.capacity() ? summary().boxes : 0)};
  }

  template <class Visit>
  __device__ void visit_runs(Run run, int query, unsigned& wanted, Visit visit) const {
    deal_out(run.size, query, wanted, [&](bool active, int owner, int offset) {
      int position = from_lane(run.begin, owner) + offset;
      if (position >= summary().boxes) position -= summary().boxes;
      const int item_query = from_lane(query, owner);
      int rank = 0;
      Box<T> box{};
      if (active) {
        rank = ranks_[position];
        box = boxes_[position];
      }
      visit(active, item_query, rank, box);
    });
  }

  SpatialGrid<T> grid_;
  Buckets buckets_;
  Box<T>* boxes_;  // By position, as is ranks_.
  int* ranks_;
  Summary* block_summaries_;
};

}  // namespace nms::cuda::tuned
