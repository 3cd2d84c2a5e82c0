// A thread's place in the cooperative grid, and the collective steps built on it.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "algorithms/cuda/steps/launch.cuh"
#include "algorithms/cuda/tuned/tuning.hpp"

namespace nms::cuda::tuned {

namespace cg = cooperative_groups;

inline constexpr int kWarp = 32;
inline constexpr int kWarpsPerBlock = kThreads / kWarp;
inline constexpr unsigned kAllLanes = ~0U;

__device__ inline int lane() { return threadIdx.x % kWarp; }
__device__ inline int warp_in_block() { return threadIdx.x / kWarp; }
__device__ inline int grid_warps() { return gridDim.x * kWarpsPerBlock; }

// Consecutive warps lie in different blocks, so that little work still spreads over the chip.
__device__ inline int grid_warp() { return warp_in_block() * gridDim.x + blockIdx.x; }

template <class Visit>
__device__ void for_each_index(int count, Visit visit) {
  for (int i = grid_warp() * kWarp + lane(); i < count; i += grid_warps() * kWarp) visit(i);
}

__device__ inline void grid_barrier() {
  if (gridDim.x == 1) {
    __syncthreads();
  } else {
    cg::this_grid().sync();
  }
}

// The block's one instance of a type. A __shared__ variable inside a step that takes a callable
// would exist once for each callable.
template <class Storage>
__device__ Storage& in_shared_memory() {
  __shared__ Storage storage;
  return storage;
}

__device__ inline unsigned ballot(bool vote) { return __ballot_sync(kAllLanes, vote); }
__device__ inline bool has_bit(unsigned bits, int index) { return (bits >> index & 1) != 0; }
__device__ inline int lowest_bit(unsigned bits) { return __ffs(static_cast<int>(bits)) - 1; }

template <class Value>
__device__ Value from_lane(Value value, int source) {
  return __shfl_sync(kAllLanes, value, source);
}

template <class Value, class Operation>
__device__ Value warp_reduce(Value value, Operation operation) {
  return cg::reduce(cg::tiled_partition<kWarp>(cg::this_thread_block()), value, operation);
}

template <class Value>
__device__ Value warp_inclusive_sum(Value value) {
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const Value below = __shfl_up_sync(kAllLanes, value, distance);
    if (lane() >= distance) value += below;
  }
  return value;
}

struct BlockSum {
  int before;  // Of the lower threads.
  int total;
};

__device__ inline BlockSum block_sum(int value) {
  static_assert(kWarpsPerBlock == kWarp);
  __shared__ int warp_totals[kWarpsPerBlock];
  const int in_warp = warp_inclusive_sum(value);
  if (lane() == kWarp - 1) warp_totals[warp_in_block()] = in_warp;
  __syncthreads();
  const int own = warp_totals[lane()];
  const int warps = warp_inclusive_sum(own);
  __syncthreads();
  return {from_lane(warps - own, warp_in_block()) + in_warp - value, from_lane(warps, kWarp - 1)};
}

// Each lane brings `count` items for one query (a lane number). The warp deals all the items out,
// 32 at a time, and calls visit(active, owner, offset) on every lane: the item is the owner
// lane's offset-th. A visit may clear bits of `wanted`, alike on all lanes, to skip a query.
template <class Visit>
__device__ void deal_out(unsigned count, int query, const unsigned& wanted, Visit visit) {
  const unsigned end = warp_inclusive_sum(count);
  const unsigned begin = end - count;
  for (unsigned next = 0;; next += kWarp) {
    const unsigned open = ballot(count > 0 && end > next && has_bit(wanted, query));
    if (open == 0) return;
    next = max(next, from_lane(begin, lowest_bit(open)));
    const unsigned item = next + lane();
    int owner = 0;
#pragma unroll
    for (int step = kWarp / 2; step > 0; step /= 2) {
      if (from_lane(begin, owner + step) <= item) owner += step;
    }
    const unsigned offset = item - from_lane(begin, owner);
    const bool exists = offset < from_lane(count, owner);
    visit(exists && has_bit(open, owner), owner, static_cast<int>(offset));
  }
}

}  // namespace nms::cuda::tuned
