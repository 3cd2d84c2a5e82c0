#pragma once

#include "harness/backends/backend.hpp"

namespace nms::harness {

// Measures the bandwidth of a copy within the device's memory, in GB/s, counting reads and writes.
double copy_gb_per_s(Backend& backend);

}  // namespace nms::harness
