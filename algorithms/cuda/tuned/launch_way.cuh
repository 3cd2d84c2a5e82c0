// The kernel of a way, and its cooperative launch.
#pragma once

#include <algorithm>
#include <type_traits>

#include "algorithms/arena.hpp"
#include "algorithms/cuda/tuned/counting_sort.cuh"

namespace nms::cuda::tuned {

template <class T, class Way>
struct Job {
  BoxInput<T> input;
  typename Way::Rule rule;
  Output output;
  Way way;
};

template <class T, class Way, class Key>
__global__ void __launch_bounds__(kThreads, 1) suppress(const __grid_constant__ Job<T, Way> job) {
  job.way.template run<Key>(job.input, job.rule, job.output);
}

template <class Way, class T>
auto kernel_for(const BoxInput<T>& input) -> void (*)(Job<T, Way>) {
  constexpr bool kIsFloat = sizeof(T) == sizeof(float);
  return input.images == nullptr
             ? suppress<T, Way, std::conditional_t<kIsFloat, NarrowKey, WideKey>>
             : suppress<T, Way, std::conditional_t<kIsFloat, WideKey, WidestKey>>;
}

// A cooperative launch fails rather than queue a block, so no block waits for one that cannot run.
template <class Way, class T, class... More>
void launch_together(const Call<T>& call, int blocks, const More&... more) {
  Arena arena(call.workspace.device);
  Job<T, Way> job{
      call.input, {call.rule}, call.output, {arena, call.input.shape(), call.rule.pair, more...}};
  void* arguments[] = {&job};
  // Before CUDA 12.6, the typed overload takes a const T*, which no function pointer matches.
  const auto* kernel = reinterpret_cast<const void*>(kernel_for<Way>(call.input));
  check(cudaLaunchCooperativeKernel(kernel, blocks, kThreads, arguments, 0, call.stream),
        "launching cuda-tuned");
}

inline int blocks_for(int rows) {
  return std::min(
      {device_attribute(cudaDevAttrMultiProcessorCount), ceil_div(rows, kRowsPerBlock), kThreads});
}

// The cap on classes takes a second sort, so it is left out where max_out does the same.
template <class T>
void spare_class_cap(Call<T>& call) {
  TypedRule<T>& rule = call.rule;
  if (call.input.classes == nullptr) rule.max_out = std::min(rule.max_out, rule.max_per_class);
  if (rule.max_out <= rule.max_per_class) rule.max_per_class = kNoLimit;
}

}  // namespace nms::cuda::tuned
