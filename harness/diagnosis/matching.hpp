// Tells whether a simulated implementation could have given an answer.
#pragma once

#include "harness/diagnosis/model.hpp"

namespace nms::harness {

// Unknown if the model has no answer on those rows, or is too slow to simulate.
enum class Match { no, unknown, yes };

// Under an exact rule the answer must have the model's rows, and its scores are not looked at.
// Under any other it must replay under the model's rule.
Match match_of(const Model& model, const TestCase& test_case, const Answer& answer);

inline bool reproduces(const Model& model, const TestCase& test_case, const Answer& answer) {
  return match_of(model, test_case, answer) == Match::yes;
}

// The freedom in tie order and rounding that the model needs to give the answer's rows, and its
// scores if the rule changes them.
Verdict verdict_under(const Model& model, const TestCase& test_case, const Answer& answer);

// As the checker's verdict_on. It also finds the tie order behind an answer that is in no order,
// and Fast NMS's rounding at the threshold.
Verdict lenient_verdict_on(const TestCase& test_case, const Answer& answer);

// Whether the model would give the answer if its order did not count. Without the new scores of a
// soft rule, the order is all that shows a wrong decay, so there it is never excused.
bool differs_only_in_order(const Model& model, TestCase test_case, const Answer& answer);

}  // namespace nms::harness
