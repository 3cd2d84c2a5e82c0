#include "harness/backends/backend.hpp"

#include <stdexcept>

#include "harness/backends/kinds.hpp"

namespace nms::harness {

std::shared_ptr<Backend> make_backend(Device device) {
  if (device == Device::cpu) return make_host_backend();
  const std::optional<std::string> reason = cuda_unavailable_reason();
#ifdef NMS_HAS_CUDA
  if (!reason) return make_cuda_backend();
#endif
  throw std::invalid_argument(reason.value_or(""));
}

const char* name_of(Device device) { return device == Device::cpu ? "cpu" : "cuda"; }

}  // namespace nms::harness
