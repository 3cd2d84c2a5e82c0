#include "algorithms/device.hpp"

namespace nms {

std::optional<std::string> cuda_unavailable_reason() {
  return "built without CUDA, which needs a toolkit (12 or later) and NMS_BENCH_CUDA=ON";
}

}  // namespace nms
