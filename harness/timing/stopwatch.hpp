#pragma once

#include <functional>

#include "harness/backends/backend.hpp"

namespace nms::harness {

// From the call until its work is complete on the device.
double wall_us(Backend& backend, const std::function<void()>& call);

// Makes the CPU's branch predictor forget what it has learnt, and leaves the data caches warm.
// Repeated on one small input, a method would otherwise run as it never does on new boxes.
void scramble_branch_predictor();

}  // namespace nms::harness
