#include "algorithms/device.hpp"

namespace nms {

std::optional<std::string> cuda_unavailable_reason() {
  return "built without a CUDA toolkit (12 or later)";
}

}  // namespace nms
