// Shrinks a failing input to the few rows that still show the fault.
#pragma once

#include <functional>
#include <optional>

#include "harness/contestants/contestant.hpp"

namespace nms::harness {

struct Failure {
  TestCase test_case;
  Reply reply;
};

// Runs the implementation on a smaller input. Returns its reply only if it shows the same fault.
using Retry = std::function<std::optional<Reply>(const TestCase&)>;

// Returns the smallest failure found in about `seconds`. The rows keep their order.
Failure shrink(Failure failure, const Retry& retry, double seconds);

}  // namespace nms::harness
