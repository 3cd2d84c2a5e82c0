// Picks a path by the row count, and launches its kernel.
#pragma once

#include <algorithm>
#include <bit>

#include "algorithms/cuda/tuned/all_pairs.cuh"
#include "algorithms/cuda/tuned/cooperative_launch.cuh"
#include "algorithms/cuda/tuned/indexed.cuh"
#include "algorithms/cuda/tuned/tiled.cuh"

namespace nms::cuda::tuned {

// The query is slow, so each host thread caches the answer for its last device.
template <bool kPlain, class T>
int largest_cluster() {
  thread_local int known_device = -1;
  thread_local int blocks = 1;
  if (const int device = current_device(); device != known_device) {
    const cudaLaunchConfig_t configuration{kMaxClusterBlocks, kThreads, 0, nullptr, nullptr, 0};
    blocks = 1;
    if (device_attribute(cudaDevAttrClusterLaunch) != 0) {
      check(cudaOccupancyMaxPotentialClusterSize(&blocks, suppress<T, AllPairs<T, kPlain>>,
                                                 &configuration),
            "reading the GPU's largest cluster");
    }
    known_device = device;
  }
  return std::clamp(blocks, 1, kMaxClusterBlocks);
}

template <bool kPlain, class T>
void launch_cluster(const Call<T>& call) {
  const unsigned blocks = std::bit_floor<unsigned>(
      std::min(ceil_div(call.input.count, kRowsPerClusterBlock), largest_cluster<kPlain, T>()));
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {blocks, 1, 1};
  const cudaLaunchConfig_t configuration{blocks,      kThreads, 0,
                                         call.stream, &cluster, blocks > 1 ? 1U : 0U};
  const Job<T, AllPairs<T, kPlain>> job{
      call.input, {call.rule}, call.output, AllPairs<T, kPlain>(call.rule.pair)};
  check(cudaLaunchKernelEx(&configuration, suppress<T, AllPairs<T, kPlain>>, job),
        "launching cuda-tuned");
}

template <bool kPlain, class T>
void launch_path(const Call<T>& call) {
  const int count = call.input.count;
  if (AllPairs<T, kPlain>::takes(count, call.rule)) return launch_cluster<kPlain>(call);
  if (Tiled<T, kPlain>::takes(count, blocks_for(count)))
    return launch_cooperative<Tiled<T, kPlain>>(call);
  launch_cooperative<Indexed<T, kPlain>>(call);
}

// other_rules.cu has these.
extern template void launch_path<false>(const Call<float>&);
extern template void launch_path<false>(const Call<double>&);

}  // namespace nms::cuda::tuned
