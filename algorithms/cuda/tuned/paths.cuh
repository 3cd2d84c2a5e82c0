// Picks a path by the row count, and launches its kernel.
#pragma once

#include <algorithm>
#include <bit>

#include "algorithms/cuda/tuned/all_pairs.cuh"
#include "algorithms/cuda/tuned/capped_launch.hpp"
#include "algorithms/cuda/tuned/cooperative_launch.cuh"
#include "algorithms/cuda/tuned/indexed.cuh"
#include "algorithms/cuda/tuned/tiled.cuh"

namespace nms::cuda::tuned {

// The query is slow, so each host thread caches the answer for its last partition.
template <bool kPlain, class T>
int largest_cluster(Stream stream) {
  thread_local Partition known;
  thread_local int blocks = 1;
  if (const Partition partition = partition_of(stream); partition != known) {
    const cudaLaunchConfig_t configuration{kMaxClusterBlocks, kThreads, 0, stream, nullptr, 0};
    cudaFuncAttributes code{};
    check(cudaFuncGetAttributes(&code, suppress<T, AllPairs<T, kPlain>>),
          "reading a kernel's attributes");
    blocks = 1;
    // Code for an older GPU has no clusters, even where a newer one runs it.
    if (code.ptxVersion >= 90 && device_attribute(cudaDevAttrClusterLaunch) != 0) {
      check(cudaOccupancyMaxPotentialClusterSize(&blocks, suppress<T, AllPairs<T, kPlain>>,
                                                 &configuration),
            "reading the GPU's largest cluster");
    }
    known = partition;
  }
  return std::clamp(blocks, 1, std::min(kMaxClusterBlocks, known.multiprocessors));
}

template <bool kPlain, class T>
void launch_cluster(const Call<T>& call) {
  const unsigned blocks = std::bit_floor<unsigned>(std::min(
      ceil_div(call.input.count, kRowsPerClusterBlock), largest_cluster<kPlain, T>(call.stream)));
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
void launch_path(Call<T> call) {
  const int count = call.input.count;
  if (AllPairs<T, kPlain>::takes(count, call.rule)) return launch_cluster<kPlain>(call);
  const int* const is_answered = try_capped(call);
  fit_to_stream(call, [&](int blocks) {
    return Tiled<T, kPlain>::takes(count, blocks)
               ? try_launch<Tiled<T, kPlain>>(blocks, call)
               : try_launch<Indexed<T, kPlain>>(blocks, call, Unrefined(), is_answered);
  });
}

// other_rules.cu has these.
extern template void launch_path<false>(Call<float>);
extern template void launch_path<false>(Call<double>);

}  // namespace nms::cuda::tuned
