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

// Volatile, or the compiler works out every step's indices at the start and spills them.
__device__ inline int thread_in_block() {
  unsigned thread = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread < kThreads);
  return static_cast<int>(thread);
}

__device__ inline int lane() { return thread_in_block() % kWarp; }
__device__ inline int warp_in_block() { return thread_in_block() / kWarp; }
__device__ inline int grid_warps() { return gridDim.x * kWarpsPerBlock; }

// Consecutive warps lie in different blocks, so that little work still spreads over the chip.
__device__ inline int grid_warp() { return warp_in_block() * gridDim.x + blockIdx.x; }

template <class Visit>
__device__ void for_each_index(int count, Visit visit) {
  for (int i = grid_warp() * kWarp + lane(); i < count; i += grid_warps() * kWarp) visit(i);
}

// Like for_each_index, but a warp's lanes call visit(i, is_real) together. Those past the end
// repeat the last index.
template <class Visit>
__device__ void for_each_index_by_warps(int count, Visit visit) {
  for (int first = grid_warp() * kWarp; first < count; first += grid_warps() * kWarp)
    visit(min(first + lane(), count - 1), first + lane() < count);
}

// Counts from the last warp, so that a short loop runs beside a for_each_index instead of after it.
__device__ inline int warp_alongside() { return grid_warps() - 1 - grid_warp(); }

template <class Visit>
__device__ void for_each_index_alongside(int count, Visit visit) {
  for (int i = warp_alongside() * kWarp + lane(); i < count; i += grid_warps() * kWarp) visit(i);
}

// Like for_each_index, in two steps: use(i, load(i)). A thread's first load is under way while the
// block does `meanwhile`, which may have a barrier.
template <class Load, class Meanwhile, class Use>
__device__ void for_each_index_after(int count, Load load, Meanwhile meanwhile, Use use,
                                     int warp = grid_warp()) {
  int i = warp * kWarp + lane();
  decltype(load(i)) loaded{};
  if (i < count) loaded = load(i);
  meanwhile();
  while (i < count) {
    use(i, loaded);
    if ((i += grid_warps() * kWarp) < count) loaded = load(i);
  }
}

// The block's one instance of a type. A __shared__ variable inside a step that takes a callable
// would exist once for each callable.
template <class Storage>
__device__ Storage& in_shared_memory() {
  __shared__ Storage storage;
  return storage;
}

// Like in_shared_memory, but all types share the bytes, so contents last only for one step.
template <class Storage>
__device__ Storage& in_step_memory() {
  using Bytes = uint4[kThreads];
  static_assert(sizeof(Storage) <= sizeof(Bytes));
  return reinterpret_cast<Storage&>(in_shared_memory<Bytes>());
}

struct Range {
  int begin;
  int end;
};

// The block's part of `count` items that the grid divides evenly. It may be empty.
__device__ inline Range block_share_of(int count) {
  const int share = ceil_div(count, gridDim.x);
  const int begin = blockIdx.x * share;
  return {min(begin, count), min(begin + share, count)};
}

__device__ inline unsigned ballot(bool vote) { return __ballot_sync(kAllLanes, vote); }
__device__ inline bool has_bit(unsigned bits, int index) { return (bits >> index & 1) != 0; }
__device__ inline unsigned lower_lanes() { return (1U << lane()) - 1; }

// Clears the highest set bit and returns its number.
__device__ inline int take_bit(unsigned& bits) {
  const int index = kWarp - 1 - __clz(static_cast<int>(bits));
  bits ^= 1U << index;
  return index;
}

template <class Value>
__device__ Value from_lane(Value value, int source) {
  return __shfl_sync(kAllLanes, value, source);
}

// from_lane for a struct of any size.
template <class Value>
__device__ Value shuffled(Value value, int source) {
  static_assert(sizeof(Value) % sizeof(int) == 0);
  int words[sizeof(Value) / sizeof(int)];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (int& word : words) word = from_lane(word, source);
  memcpy(static_cast<void*>(&value), words, sizeof value);
  return value;
}

template <class Value, class Operation>
__device__ Value warp_reduce(Value value, Operation operation) {
  return cg::reduce(cg::tiled_partition<kWarp>(cg::this_thread_block()), value, operation);
}

// The scans are of values from 0 up, with an operation for which 0 is neutral.
template <class Operation>
__device__ int warp_inclusive_scan(int value, Operation operation) {
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const int below = __shfl_up_sync(kAllLanes, value, distance);
    if (lane() >= distance) value = operation(below, value);
  }
  return value;
}

// A sum is the usual scan. Here the shuffle itself says whether there is such a lane, which halves
// the instructions.
__device__ inline int warp_inclusive_scan(int value, cg::plus<int> /*operation*/ = {}) {
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    asm volatile(
        "{ .reg .b32 below; .reg .pred exists; shfl.sync.up.b32 below|exists, %0, %1, 0, -1;"
        "  @exists add.s32 %0, %0, below; }"
        : "+r"(value)
        : "r"(distance));
  }
  return value;
}

struct BlockScan {
  int before;  // Of the lower threads.
  int total;
};

template <class Operation = cg::plus<int>>
__device__ BlockScan block_scan(int value, Operation operation = {}) {
  static_assert(kWarpsPerBlock == kWarp);
  int* const warp_totals = in_shared_memory<int[kWarpsPerBlock]>();
  const int through = warp_inclusive_scan(value, operation);
  const int below = __shfl_up_sync(kAllLanes, through, 1);
  if (lane() == kWarp - 1) warp_totals[warp_in_block()] = through;
  __syncthreads();
  const int own = warp_totals[lane()];
  __syncthreads();
  const int earlier_warps = warp_reduce(lane() < warp_in_block() ? own : 0, operation);
  return {operation(earlier_warps, lane() > 0 ? below : 0), warp_reduce(own, operation)};
}

}  // namespace nms::cuda::tuned
