// Finds the first error in an answer, and describes it as text or as an SVG drawing.
#pragma once

#include <string>

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

struct Difference {
  struct InvolvedBox {
    std::int32_t row;
    std::string role;
  };

  std::string what{};                   // A sentence.
  std::vector<InvolvedBox> involved{};  // The wrong box, its suppressor, then any others.
  std::string overlap{};  // A sentence on the IoU of the first two boxes, if it matters.
};

// `answer` must differ from `right`. Reports an invalid or repeated entry if there is one, then the
// best-ranked row that is wrongly kept or missing, and otherwise the wrong order.
Difference find_difference(const TestCase& test_case, const Rows& right, const Rows& answer);

// Such as "5 rows where the rule keeps 4: 2 added, 1 lost".
std::string tally_text(const Rows& right, const Rows& answer);

// The shortest text that parses back to the same value in `type`.
std::string number_text(double value, FloatType type);

// The sentence, a table of the boxes and their overlap.
std::string text_of(const Difference& difference, const TestCase& test_case,
                    const datasets::Names& names = {});

std::string svg_of(const Difference& difference, const TestCase& test_case);

}  // namespace nms::harness
