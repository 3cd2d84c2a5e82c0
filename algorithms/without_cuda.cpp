#include "algorithms/device.hpp"

namespace nms {

std::optional<std::string> cuda_unavailable_reason() { return "built without the CUDA toolkit"; }

}  // namespace nms
