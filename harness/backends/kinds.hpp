// The factories behind make_backend().
#pragma once

#include "harness/backends/backend.hpp"

namespace nms::harness {

std::shared_ptr<Backend> make_host_backend();
std::shared_ptr<Backend> make_cuda_backend();  // Defined only in a build with CUDA.

}  // namespace nms::harness
