// Status checks and owners for the CUDA runtime's resources.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

#include "algorithms/device.hpp"

namespace nms::cuda {

// Throws DeviceError, naming the action, unless the status is success.
void check(cudaError_t status, const char* action);

int current_device();
int device_attribute(cudaDeviceAttr attribute);

// The least that any GPU method must pay.
void launch_empty_kernel(Stream stream);

// A destructor cannot throw, so it prints a failure to standard error.
struct Release {
  void operator()(CUstream_st* stream) const;
  void operator()(CUevent_st* event) const;
};
struct FreeDevice {
  void operator()(std::byte* memory) const;
};
struct FreePinned {
  void operator()(std::byte* memory) const;
};

std::unique_ptr<CUstream_st, Release> make_stream();
std::unique_ptr<CUevent_st, Release> make_event();
std::unique_ptr<std::byte, FreeDevice> allocate_device(std::size_t bytes);
std::unique_ptr<std::byte, FreePinned> allocate_pinned(std::size_t bytes);

}  // namespace nms::cuda
