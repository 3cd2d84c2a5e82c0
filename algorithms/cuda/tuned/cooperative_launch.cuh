// The kernel of a path, and its cooperative launch.
#pragma once

#include <algorithm>
#include <type_traits>

#include "algorithms/arena.hpp"
#include "algorithms/cuda/tuned/counting_sort.cuh"

namespace nms::cuda::tuned {

template <class T, class Path>
struct Job {
  BoxInput<T> input;
  typename Path::Rule rule;
  Output output;
  Path path;
};

template <class T, class Path, class Key>
__global__ void __launch_bounds__(kThreads, 1) suppress(const __grid_constant__ Job<T, Path> job) {
  job.path.template run<Key>(job.input, job.rule, job.output);
}

template <class Path, class T>
auto kernel_for(const BoxInput<T>& input) -> void (*)(Job<T, Path>) {
  constexpr bool kIsFloat = sizeof(T) == sizeof(float);
  return input.images == nullptr
             ? suppress<T, Path, std::conditional_t<kIsFloat, NarrowKey, WideKey>>
             : suppress<T, Path, std::conditional_t<kIsFloat, WideKey, WidestKey>>;
}

// A cooperative launch fails rather than queue a block, so no block waits for one that cannot run.
template <class Path, class T, class... More>
void launch_cooperative(const Call<T>& call, int blocks, const More&... more) {
  Arena arena(call.workspace.device);
  Job<T, Path> job{
      call.input, {call.rule}, call.output, {arena, call.input.shape(), call.rule.pair, more...}};
  void* arguments[] = {&job};
  // Before CUDA 12.6, the typed overload takes a const T*, which no function pointer matches.
  const auto* kernel = reinterpret_cast<const void*>(kernel_for<Path>(call.input));
  check(cudaLaunchCooperativeKernel(kernel, blocks, kThreads, arguments, 0, call.stream),
        "launching cuda-tuned");
}

inline int blocks_for(int rows) {
  return std::min(
      {device_attribute(cudaDevAttrMultiProcessorCount), ceil_div(rows, kRowsPerBlock), kThreads});
}

// max_per_class costs a second sort, so it is turned off where max_out has the same effect.
template <class T>
void drop_redundant_class_cap(Call<T>& call) {
  TypedRule<T>& rule = call.rule;
  if (call.input.classes == nullptr) rule.max_out = std::min(rule.max_out, rule.max_per_class);
  if (rule.max_out <= rule.max_per_class) rule.max_per_class = kNoLimit;
}

}  // namespace nms::cuda::tuned
