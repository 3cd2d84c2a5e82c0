// A barrier across the cooperative grid. A grid of one block is not launched cooperatively, so it
// has no barrier but the block's own.
//
// Each block adds to a counter, and polls it until all have. One warp adds while another polls, and
// neither waits for the atomic's result. That takes about 0.3 us less than the barrier of
// cooperative groups. A workspace may hold anything, so the kernel's first barrier has to be that
// one.
#pragma once

#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

struct Arrivals {
  unsigned* counter;
  unsigned expected;  // By the end of the last barrier. Only kPollingThread uses it.
};

inline constexpr int kPollingThread = kWarp;

// `counter` is in global memory, and serves the rest of the kernel.
__device__ inline void first_grid_barrier(unsigned* counter) {
  if (gridDim.x == 1) return __syncthreads();
  if (global_thread() == 0) *counter = 0;
  if (thread_in_block() == kPollingThread) in_shared_memory<Arrivals>() = {counter, 0};
  cg::this_grid().sync();
}

__device__ inline void grid_barrier() {
  Arrivals& arrivals = in_shared_memory<Arrivals>();
  __syncthreads();
  if (gridDim.x == 1) return;
  if (thread_in_block() == 0)
    asm volatile(
        "red.release.gpu.global.add.u32 [%0], 1;" ::"l"(__cvta_generic_to_global(arrivals.counter))
        : "memory");
  if (thread_in_block() == kPollingThread) {
    const auto counter = __cvta_generic_to_global(arrivals.counter);
    const unsigned expected = arrivals.expected += gridDim.x;
    // A fast block may already have arrived at the next barrier, and the counter may wrap round.
    for (unsigned seen = expected - 1; static_cast<int>(seen - expected) < 0;)
      asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
  }
  __syncthreads();
}

}  // namespace nms::cuda::tuned
