// The conventions and faults that have a name. docs/checking.md lists them.
#pragma once

#include "harness/diagnosis/model.hpp"

namespace nms::harness {

// Those that could change an answer to this test case. Each convention is the opposite of the
// rule's.
std::vector<Deviation> known_deviations(const TestCase& test_case);

// Another threshold of at most two decimals, if the answer's own pairs allow one.
std::optional<Deviation> fitted_threshold(const TestCase& test_case, const Rows& answer);

// The caps, score filter or padding that might turn `modelled` into `answer`.
std::vector<Deviation> fitted_deviations(const TestCase& test_case, const Rows& modelled,
                                         const Rows& answer);

}  // namespace nms::harness
