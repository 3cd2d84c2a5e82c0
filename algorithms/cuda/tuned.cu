// cuda-tuned: one kernel ranks the rows, finds each box's higher-ranked conflicts, decides by
// dataflow and writes the answer. It never waits for the host. The row count picks the way.
// Cost: linear in the boxes and their neighbours in a grid; memory linear, whatever the overlap.
#include <algorithm>
#include <bit>
#include <type_traits>

#include "algorithms/cuda/tuned/all_pairs.cuh"
#include "algorithms/cuda/tuned/indexed.cuh"
#include "algorithms/cuda/tuned/tiled.cuh"

namespace nms::cuda::tuned {
namespace {

template <class T, class Way>
struct Job {
  BoxInput<T> input;
  TypedRule<T> rule;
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
template <class Way, class T>
void launch_together(const Call<T>& call, int blocks) {
  Arena arena(call.workspace.device);
  Job<T, Way> job{call.input, call.rule, call.output, {arena, call.input.shape(), call.rule.pair}};
  void* arguments[] = {&job};
  check(cudaLaunchCooperativeKernel(kernel_for<Way>(call.input), blocks, kThreads, arguments, 0,
                                    call.stream),
        "launching cuda-tuned");
}

// To keep the question out of every call, each thread remembers the answer for its last device.
template <class T>
int largest_cluster(const BoxInput<T>& input) {
  thread_local int known_device = -1;
  thread_local int blocks = 1;
  if (const int device = current_device(); device != known_device) {
    const cudaLaunchConfig_t configuration{kMostClusterBlocks, kThreads, 0, nullptr, nullptr, 0};
    blocks = 1;
    if (device_attribute(cudaDevAttrClusterLaunch) != 0) {
      check(cudaOccupancyMaxPotentialClusterSize(&blocks, kernel_for<AllPairs<T>>(input),
                                                 &configuration),
            "reading the GPU's largest cluster");
    }
    known_device = device;
  }
  return std::clamp(blocks, 1, kMostClusterBlocks);
}

template <class T>
void launch_cluster(const Call<T>& call) {
  const unsigned blocks = std::bit_floor<unsigned>(
      std::min(ceil_div(call.input.count, kRowsPerClusterBlock), largest_cluster(call.input)));
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {blocks, 1, 1};
  const cudaLaunchConfig_t configuration{blocks,      kThreads, 0,
                                         call.stream, &cluster, blocks > 1 ? 1U : 0U};
  const Job<T, AllPairs<T>> job{call.input, call.rule, call.output, AllPairs<T>(call.rule.pair)};
  check(cudaLaunchKernelEx(&configuration, kernel_for<AllPairs<T>>(call.input), job),
        "launching cuda-tuned");
}

// The cap on classes takes a second sort, so it is left out where max_out does the same.
template <class T>
void spare_class_cap(Call<T>& call) {
  TypedRule<T>& rule = call.rule;
  if (call.input.classes == nullptr) rule.max_out = std::min(rule.max_out, rule.max_per_class);
  if (rule.max_out <= rule.max_per_class) rule.max_per_class = kNoLimit;
}

template <class T>
struct Tuned {
  // Enough for any way, since the choice depends on the device.
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.device = std::max(Arena::bytes_for<Tiled<T>>(shape, rule.pair),
                               Arena::bytes_for<Indexed<T>>(shape, rule.pair))};
  }

  static void run(Call<T> call) {
    spare_class_cap(call);
    const auto& [input, rule, output, workspace, stream] = call;
    if (input.count == 0) return write_empty_answer(output, stream);
    if (AllPairs<T>::takes(input.count, rule)) return launch_cluster(call);
    const int blocks = std::min({device_attribute(cudaDevAttrMultiProcessorCount),
                                 ceil_div(input.count, kRowsPerBlock), kThreads});
    if (Tiled<T>::takes(input.count, blocks)) return launch_together<Tiled<T>>(call, blocks);
    launch_together<Indexed<T>>(call, blocks);
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_tuned() { return make_method<cuda::tuned::Tuned>(); }
}  // namespace nms
