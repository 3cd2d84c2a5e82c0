// Where a method runs. This header needs no CUDA toolkit.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

struct CUstream_st;

namespace nms {

enum class Device { cpu, cuda };

using Stream = CUstream_st*;  // The same type as cudaStream_t.

// A CUDA call failed.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Why this build cannot run kernels on the current GPU; nothing if it can.
std::optional<std::string> cuda_unavailable_reason();

}  // namespace nms
