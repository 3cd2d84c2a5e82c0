#include "algorithms/cpu/steps/tuning.hpp"
#include "tests/support/methods.hpp"

namespace nms::test {

Device device_under_test() { return Device::cpu; }

std::vector<std::int32_t> dispatch_boundaries() {
  return {cpu::kLargestComparisonSort, cpu::kLargestUnindexedGroup, 1 << cpu::kWidestDigit};
}

}  // namespace nms::test
