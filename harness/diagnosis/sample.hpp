// A small part of a large test case, on which most deviations show as they do on the whole.
#pragma once

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

struct Sample {
  TestCase test_case;
  Rows answer;  // Numbered within the sample.
};

// Whether it has so many rows, or empty boxes, that simulating every deviation would take long.
bool needs_a_sample(const TestCase& test_case);

// Greedy NMS gives the best ranks the same fate without the other rows. It also does so for any
// row that comes with the kept boxes that touch it. The sample is the best ranks, and rows on which
// the answer is wrong with those boxes.
Sample sample_of(const TestCase& test_case, const Rows& right, const Rows& answer);

}  // namespace nms::harness
