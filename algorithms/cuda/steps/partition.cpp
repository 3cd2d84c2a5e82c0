#include "algorithms/cuda/steps/partition.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "algorithms/cuda/steps/driver.hpp"
#include "algorithms/cuda/steps/runtime.hpp"
#include "algorithms/require.hpp"

namespace nms::cuda {
namespace {

std::optional<int> given_multiprocessors() {
  const char* const given = std::getenv("NMS_BENCH_MULTIPROCESSORS");
  if (given == nullptr || *given == '\0') return std::nullopt;
  const std::string_view text = given;
  int number = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), number).ptr == text.end();
  require(is_number && number >= 1, "NMS_BENCH_MULTIPROCESSORS must be a whole number, 1 or more");
  return number;
}

// CUdevResource, which toolkits before 12.4 do not declare. Their builds must see green contexts
// too: the driver may accept a cooperative grid that such a stream cannot hold, and it then hangs.
struct alignas(8) Resource {
  static constexpr int kOfMultiprocessors = 1;

  std::array<std::byte, 96> header;
  unsigned multiprocessors;
  std::array<std::byte, 44> rest;
};
#if CUDA_VERSION >= 12040
static_assert(sizeof(Resource) == sizeof(CUdevResource) &&
              offsetof(Resource, multiprocessors) == offsetof(CUdevResource, sm.smCount));
#endif

Partition reported_partition_of(Stream stream) {
  static const std::optional<int> given = given_multiprocessors();
  static auto* const context_of = driver_function<CUresult(Stream, void**)>("cuStreamGetGreenCtx");
  static auto* const resource_of =
      driver_function<CUresult(void*, Resource*, int)>("cuGreenCtxGetDevResource");
  thread_local Partition gpu;  // Each query adds to every call's time.
  if (const int device = current_device(); device != gpu.device) {
    gpu = {device, nullptr, given ? *given : device_attribute(cudaDevAttrMultiProcessorCount)};
  }
  void* context = nullptr;
  Resource resource{};
  if (context_of == nullptr || context_of(stream, &context) != CUDA_SUCCESS || context == nullptr)
    return gpu;
  const bool is_known =
      resource_of(context, &resource, Resource::kOfMultiprocessors) == CUDA_SUCCESS;
  return {gpu.device, context,
          is_known ? std::min(gpu.multiprocessors, static_cast<int>(resource.multiprocessors)) : 1};
}

thread_local Partition refusing;
thread_local int fitting_blocks = 0;

}  // namespace

Partition partition_of(Stream stream) {
  Partition partition = reported_partition_of(stream);
  if (partition == refusing) partition.multiprocessors = fitting_blocks;
  return partition;
}

int halve_after_refusal(Stream stream, int blocks) {
  refusing = reported_partition_of(stream);
  return fitting_blocks = blocks / 2;
}

}  // namespace nms::cuda
