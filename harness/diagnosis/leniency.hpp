// Tells harmless differences (tie order, rounding) from real faults, by replaying the answer.
#pragma once

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

// Finds the least freedom under which greedy NMS gives `answer`, which is not the right one. Equal
// scores may rank in any order, and a pair at the threshold may go either way. Later rows are
// checked against the choices made.
Verdict least_freedom(const TestCase& test_case, const Rows& answer);

}  // namespace nms::harness
