// Inputs outside the suite, which put a suspected cause to the test. Their rows are single boxes or
// pairs that lie far from the rest, so each row's fate is a separate piece of evidence.
#pragma once

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

// `expected` has the rule and the precision. Without `threshold`, the cases choose their own.
std::vector<TestCase> fresh_cases(const TestCase& expected, std::optional<double> threshold,
                                  std::int32_t max_rows);

}  // namespace nms::harness
