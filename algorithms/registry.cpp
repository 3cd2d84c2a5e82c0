#include "algorithms/registry.hpp"

#include <stdexcept>
#include <vector>

// Declares and calls the function that a method's file defines, so that it needs no header.
#define NMS_METHOD(factory)  \
  [] {                       \
    extern Method factory(); \
    return (factory)();      \
  }()
#define NMS_CPU(factory) Device::cpu, NMS_METHOD(factory)
#ifdef NMS_HAS_CUDA
#define NMS_CUDA(factory) Device::cuda, NMS_METHOD(factory)
#else
#define NMS_CUDA(factory) Device::cuda, Method()
#endif

namespace nms {

std::span<const Algorithm> algorithms() {
  static const std::vector<Algorithm> registry = {
      {"cpu-reference", NMS_CPU(cpu_reference), "quadratic time"},
      {"cpu-tuned", NMS_CPU(cpu_tuned), "one thread unless --threads gives more"},
      {"cuda-bitmask", NMS_CUDA(cuda_bitmask), "quadratic time and memory; waits for the GPU"},
      {"cuda-sync", NMS_CUDA(cuda_sync), "quadratic time; one block an image"},
      {"cuda-chunked", NMS_CUDA(cuda_chunked), "quadratic time; waits for the GPU"},
      {"cuda-tuned", NMS_CUDA(cuda_tuned), "needs cooperative launch"},
  };
  return registry;
}

const Algorithm& find_algorithm(std::string_view name, std::span<const Algorithm> among) {
  std::string names;
  for (const Algorithm& algorithm : among) {
    if (algorithm.name == name) return algorithm;
    names += (names.empty() ? "" : ", ") + algorithm.name;
  }
  throw std::invalid_argument("unknown algorithm '" + std::string(name) + "'; choose from " +
                              names);
}

}  // namespace nms
