#include "harness/machine.hpp"

#include "commit.hpp"
#include "harness/backends/backend.hpp"

namespace nms::harness {

reports::Machine describe_machine(bool with_gpu) {
  reports::Machine machine{.compiler = NMS_COMPILER, .build_type = NMS_BUILD_TYPE};
  if (!std::string_view(NMS_COMMIT).empty()) machine.commit = NMS_COMMIT;
  make_backend(Device::cpu)->describe(machine);
  if (with_gpu) make_backend(Device::cuda)->describe(machine);
  return machine;
}

}  // namespace nms::harness
