// Cuts a failing input down to the rows that it needs.
#pragma once

#include <functional>
#include <optional>

#include "harness/conformance/subject.hpp"

namespace nms::harness {

struct Failure {
  TestCase test_case;
  Reply reply;
};

// The implementation's reply, if it shows the same fault.
using Retry = std::function<std::optional<Reply>(const TestCase&)>;

// The smallest failure that it finds in about that time. The rows keep their order.
Failure shrink(Failure failure, const Retry& retry, double seconds);

}  // namespace nms::harness
