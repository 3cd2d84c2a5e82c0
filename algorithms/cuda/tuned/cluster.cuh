// The blocks of a kernel that is launched as one cluster. Code built for a GPU without clusters
// sees a cluster of one block.
#pragma once

#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

#if __CUDA_ARCH__ >= 900
__device__ inline int cluster_blocks() { return gridDim.x; }
__device__ inline void cluster_barrier() { cg::this_cluster().sync(); }

// Another block's copy of a variable in shared memory.
template <class Value>
__device__ Value& in_block(int block, Value& own) {
  return *cg::this_cluster().map_shared_rank(&own, block);
}
#else
__device__ inline int cluster_blocks() { return 1; }
__device__ inline void cluster_barrier() { __syncthreads(); }

template <class Value>
__device__ Value& in_block(int /*block*/, Value& own) {
  return own;
}
#endif

}  // namespace nms::cuda::tuned
