// Tells a harmless difference from a real fault, by replaying the answer's own decisions.
#pragma once

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

enum class Verdict { right, tie_order, rounding, tie_order_and_rounding, fault };

// The least freedom under which the rule gives `answer`: any order of equal scores, and either
// outcome for each pair at the threshold. All that follows from those choices must be right.
Verdict verdict_on(const TestCase& test_case, const Rows& answer);

// Such as "tie order".
const char* name_of(Verdict verdict);

}  // namespace nms::harness
