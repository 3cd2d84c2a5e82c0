// The blocks of a kernel that is launched as one cluster. Code built for a GPU without clusters
// sees a cluster of one block.
#pragma once

#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

#if __CUDA_ARCH__ >= 900
__device__ inline int cluster_blocks() { return gridDim.x; }

// Publishes only what each block has written to its own shared memory. A full fence waits for the
// L2 cache, which takes three times as long, but it is all that older toolkits have.
__device__ inline void cluster_arrive() {
#if CUDART_VERSION >= 12080
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
#else
  cg::this_cluster().barrier_arrive();
#endif
}
__device__ inline void cluster_wait() { cg::this_cluster().barrier_wait(); }

// Another block's copy of a variable in shared memory. That block must not have ended.
template <class Value>
__device__ Value in_block(int block, Value& own) {
  return *cg::this_cluster().map_shared_rank(&own, block);
}
#else
__device__ inline int cluster_blocks() { return 1; }
__device__ inline void cluster_arrive() {}
__device__ inline void cluster_wait() { __syncthreads(); }

template <class Value>
__device__ Value in_block(int /*block*/, Value& own) {
  return own;
}
#endif

__device__ inline void cluster_barrier() {
  cluster_arrive();
  cluster_wait();
}

}  // namespace nms::cuda::tuned
