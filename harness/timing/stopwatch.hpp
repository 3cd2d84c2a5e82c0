#pragma once

#include <functional>

#include "harness/backends/backend.hpp"

namespace nms::harness {

// Microseconds from the start of the call until its work is complete on the device.
double wall_us(Backend& backend, const std::function<void()>& call);

// Clears the CPU's branch history, and leaves the data caches warm. Otherwise the predictor would
// memorise a small repeated input, and the method would run faster than it can on new boxes.
void scramble_branch_predictor();

}  // namespace nms::harness
