// Tells harmless differences (tie order, rounding) from real faults, by replaying the answer.
#pragma once

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

enum class Verdict { right, tie_order, rounding, tie_order_and_rounding, fault };

// Finds the least freedom under which the rule gives `answer`. Equal scores may rank in any order,
// and a pair at the threshold may go either way. Later rows are checked against the choices made.
Verdict verdict_on(const TestCase& test_case, const Rows& answer);

// Such as "tie order".
const char* name_of(Verdict verdict);

}  // namespace nms::harness
