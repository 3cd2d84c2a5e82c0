// Kinds of box that can set off a fault which no model reproduces. Naming the kind tells the user
// where to look, without claiming a cause.
#pragma once

#include "harness/conformance/symptoms.hpp"

namespace nms::harness {

struct Trigger {
  Symptom symptom;
  TestCase without_it;  // The same case without the boxes of that kind.
};

// Those that the case has.
std::vector<Trigger> triggers_in(const TestCase& test_case);

bool is_trigger(const Symptom& symptom);

}  // namespace nms::harness
