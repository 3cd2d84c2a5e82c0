// The kernel of a path, and its cooperative launch.
#pragma once

#include <algorithm>
#include <type_traits>

#include "algorithms/arena.hpp"
#include "algorithms/cuda/steps/partition.hpp"
#include "algorithms/cuda/tuned/ranks.cuh"

namespace nms::cuda::tuned {

template <class T, class Path>
struct Job {
  BoxInput<T> input;
  typename Path::Rule rule;
  KeptRows output;
  Path path;
};

// The block's own copy of a kernel's argument. A barrier must follow.
template <class Value>
__device__ Value& copy_to_shared_memory(const Value& value) {
  constexpr int kWords = sizeof(Value) / sizeof(int);
  static_assert(kWords <= kThreads);
  struct alignas(Value) Words {
    int words[kWords];
  };
  Words& copy = in_shared_memory<Words>();
  if (const int word = thread_in_block(); word < kWords)
    memcpy(&copy.words[word], reinterpret_cast<const int*>(&value) + word, sizeof(int));
  return reinterpret_cast<Value&>(copy);
}

// What a kernel may assume of the input's image column.
enum class Images { unknown, absent, present };

// A path's run() must be __forceinline__. As a call, it would have each thread copy the input to
// local memory, which takes several microseconds.
//
// A plain kernel reads its path from constant memory. The others work on a copy that has the device
// count. That lies in shared memory, or each thread would write one of its own to local memory.
template <class T, class Path, Images kImages = Images::unknown>
__global__ void __launch_bounds__(kThreads, 1) suppress(const __grid_constant__ Job<T, Path> job) {
  BoxInput<T> input = job.input;
  if constexpr (std::is_same_v<typename Path::Rule, KernelRule<T, true>>) {
    if constexpr (kImages == Images::absent) input.images = nullptr;
    if constexpr (kImages == Images::present) __builtin_assume(input.images != nullptr);
    job.path.run(input, job.rule, job.output);
  } else {
    input.count = input.rows_in_use();
    if (input.count == 0) {
      if (global_thread() == 0) *job.output.count = 0;
      return;
    }
    Path& path = copy_to_shared_memory(job.path);
    __syncthreads();
    if (thread_in_block() == 0) path.bind(input.count, job.rule);
    __syncthreads();
    path.run(input, job.rule, job.output);
  }
}

// The usual call gets a kernel with only the sorts that it needs, which saves about a microsecond.
template <class T, class Path>
auto* kernel_for([[maybe_unused]] const BoxInput<T>& input) {
  if constexpr (std::is_same_v<typename Path::Rule, KernelRule<float, true>> &&
                Path::kTakesImages) {
    return input.images == nullptr ? &suppress<T, Path, Images::absent>
                                   : &suppress<T, Path, Images::present>;
  } else {
    return &suppress<T, Path>;
  }
}

// Launches the path with that many blocks. Returns false if the stream cannot hold them all at
// once. A cooperative launch fails rather than queue a block, so no block waits for one that cannot
// run. One block waits for no other, so it needs no cooperative launch and always fits.
template <class Path, class T, class... More>
bool try_launch(int blocks, const Call<T>& call, const More&... more) {
  Arena arena(call.workspace.device);
  Job<T, Path> job{
      call.input, {call.rule}, call.output, {arena, call.input.shape(), call.rule.pair, more...}};
  void* arguments[] = {&job};
  // Before CUDA 12.6, the typed overload takes a const T*, which no function pointer matches.
  const auto* kernel = reinterpret_cast<const void*>(kernel_for<T, Path>(call.input));
  const cudaError_t status =
      blocks == 1
          ? cudaLaunchKernel(kernel, 1, kThreads, arguments, 0, call.stream)
          : cudaLaunchCooperativeKernel(kernel, blocks, kThreads, arguments, 0, call.stream);
  if (blocks > 1 &&
      (status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorNotSupported)) {
    static_cast<void>(cudaGetLastError());
    return false;
  }
  check(status, "launching cuda-tuned");
  return true;
}

// Calls launches(blocks) with a block for each of the stream's multiprocessors. The stream may have
// fewer than the driver admits to, as under MPS, so a launch that is refused is tried with half.
template <class T, class Launches>
void fit_to_stream(const Call<T>& call, Launches launches) {
  const int rows_per_block =
      call.rule.variant.shape == BoxShape::mask ? kMasksPerBlock : kRowsPerBlock;
  int blocks = std::min({partition_of(call.stream).multiprocessors,
                         ceil_div(call.input.count, rows_per_block), kMaxBlocks});
  while (!launches(blocks)) blocks = halve_after_refusal(call.stream, blocks);
}

template <class Path, class T, class... More>
void launch_cooperative(const Call<T>& call, const More&... more) {
  fit_to_stream(call, [&](int blocks) { return try_launch<Path>(blocks, call, more...); });
}

// max_per_class costs a second sort, so it is turned off where max_out has the same effect.
template <class T>
void drop_redundant_class_cap(Call<T>& call) {
  TypedRule<T>& rule = call.rule;
  if (call.input.classes == nullptr) rule.max_out = std::min(rule.max_out, rule.max_per_class);
  if (rule.max_out <= rule.max_per_class) rule.max_per_class = kNoLimit;
}

}  // namespace nms::cuda::tuned
