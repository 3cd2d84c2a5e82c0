// Step 2: find each open rank's blockers among its neighbours. A kept one drops it at once.
#pragma once

#include "algorithms/cuda/tuned/board.cuh"

namespace nms::cuda::tuned {

enum class Unblocked { keep, leave_open };

// A warp searches for the ranks first + lane of the lanes in `queries`, and publishes their states.
template <class T, class Neighbours>
__device__ void search_ranks(const Board<T>& board, const Neighbours& neighbours, int first,
                             unsigned queries, Unblocked unblocked) {
  __shared__ Tally block_tallies[kThreads];
  Tally* const tallies = block_tallies + warp_in_block() * kWarp;
  tallies[lane()] = {0, kNoLimit};
  __syncwarp();

  unsigned standing = queries;
  neighbours.for_each_neighbour(
      board, first, standing, [&](bool active, int query, int other, const Box<T>& other_box) {
        const int rank = first + query;
        unsigned struck = 0;
        if (active && other < rank && board.pair.conflict(other_box, Box<T>(board.boxes[rank]))) {
          const bool same_group = board.group(other) == board.group(rank);
          const State state = board.poll(other);
          if (same_group && state == kKept) struck = 1U << query;
          if (same_group && state >= kOpen) board.add_blocker(rank, other, tallies[query]);
        }
        standing &= ~warp_reduce(struck, cg::bit_or<unsigned>());
      });
  __syncwarp();

  if (has_bit(queries & ~standing, lane())) {
    board.publish(first + lane(), kDropped);
  } else if (has_bit(standing, lane()) && unblocked == Unblocked::keep) {
    board.close_list(first + lane(), tallies[lane()]);
  }
  __syncwarp();
}

// Searches for every open rank among each image's `depth` best. `expected` is about how many
// those are: a warp takes as few at a time as keeps all warps busy. Ends with a barrier.
template <class T, class Neighbours>
__device__ void search_open_ranks(const Board<T>& board, const Neighbours& neighbours, int depth,
                                  int expected, Unblocked unblocked) {
  const int share = ceil_div(max(expected, 1), grid_warps());
  const int batch = share <= kSearchesInOneTurn ? share : min(ceil_div(share, kSearchTurns), kWarp);
  const int stride = grid_warps() * batch;

  // A warp looks at several of its turns at once, so that turns with nothing open cost little.
  const int turns = kWarp / batch;
  const int turn = lane() / batch;
  for (int base = grid_warp() * batch; base < board.count; base += turns * stride) {
    const int rank = base + turn * stride + lane() % batch;
    unsigned open = ballot(turn < turns && rank < board.count && board.poll(rank) == kOpen &&
                           board.within(rank, depth));
    for (int first = base; open != 0; first += stride) {
      const unsigned queries = open & (kAllLanes >> (kWarp - batch));
      if (queries != 0) search_ranks(board, neighbours, first, queries, unblocked);
      open = batch < kWarp ? open >> batch : 0;
    }
  }
  grid_barrier();
}

}  // namespace nms::cuda::tuned
