// Step 2 for small inputs, where testing every pair costs less than an index's three barriers.
#pragma once

#include "algorithms/cuda/tuned/board.cuh"

namespace nms::cuda::tuned {

// Has CellIndex's search interface; every higher rank is a neighbour.
struct AllHigherRanks {
  template <class T, class Visit>
  __device__ void for_each_neighbour(const Board<T>& board, int first, unsigned& wanted,
                                     Visit visit) const {
    const int count = has_bit(wanted, lane()) ? first + lane() : 0;
    deal_out(count, lane(), wanted, [&](bool active, int query, int rank) {
      visit(active, query, rank, active ? board.boxes[rank] : Box<T>{});
    });
  }
};

// A block lists the blockers of every gridDim.x-th rank, which evens out the triangle. Those ranks'
// boxes lie in shared memory, and each thread tests one higher rank at a time against them all.
template <class T>
__device__ void list_blockers_of_all_pairs(const Board<T>& board) {
  constexpr int kBatch = 4;
  constexpr int kSlots = kAllPairsRowsPerBlock;
  static_assert(kSlots <= 64 && kSlots % kBatch == 0 && kSlots <= kCountingRowsPerBlock);
  __shared__ Box<T> boxes[kSlots];
  __shared__ Group groups[kSlots];
  __shared__ Tally tallies[kSlots];
  const int thread = threadIdx.x;
  const auto rank_in = [](int slot) { return static_cast<int>(slot * gridDim.x + blockIdx.x); };
  const int slots = ceil_div(board.count, gridDim.x);

  Box<T> next_box = board.boxes[min(thread, board.count - 1)];
  Group next_group = board.group(min(thread, board.count - 1));
  bool is_open = false;
  if (thread < kSlots) {
    const int rank = min(rank_in(thread), board.count - 1);
    const Box<T> box = board.boxes[rank];
    groups[thread] = board.group(rank);
    is_open = (board.states[rank] == kOpen) & (rank == rank_in(thread));
    boxes[thread] = is_open ? box : Box<T>{};
    tallies[thread] = {0, kNoLimit};
  }
  __syncthreads();

  for (int other = thread; other < board.count; other += kThreads) {
    const Box<T> box = next_box;
    const Group group = next_group;
    next_box = board.boxes[min(other + kThreads, board.count - 1)];
    next_group = board.group(min(other + kThreads, board.count - 1));

    // Collecting the near misses first keeps the common loop free of branches.
    std::uint64_t near = 0;
    const int first_slot = (other - lane()) / gridDim.x / kBatch * kBatch;
    for (int slot = first_slot; slot < slots; slot += kBatch) {
      unsigned batch = 0;
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        if (board.pair.may_conflict(box, Box<T>(boxes[slot + k]))) batch |= 1U << k;
      }
      near |= std::uint64_t{batch} << slot;
    }
    for (; near != 0; near &= near - 1) {
      const int slot = __ffsll(static_cast<long long>(near)) - 1;
      if (other < rank_in(slot) && group == groups[slot] &&
          board.pair.exceeded_by(box, boxes[slot])) {
        board.add_blocker(rank_in(slot), other, tallies[slot]);
      }
    }
  }
  __syncthreads();

  if (is_open) board.close_list(rank_in(thread), tallies[thread]);
  grid_barrier();
}

}  // namespace nms::cuda::tuned
