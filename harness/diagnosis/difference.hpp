// The first place at which an answer goes wrong, in words and as a drawing.
#pragma once

#include <string>

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

struct Difference {
  struct Party {
    std::int32_t row;
    std::string role;
  };

  std::string what{};  // A sentence.
  std::vector<Party>
      parties{};          // The differing box, then the other that decides it, then any more.
  std::string overlap{};  // The first two's IoU beside the threshold, if that matters.
};

// For an answer that differs from `right`. It is the best-ranked row that is wrongly kept or
// missing, unless the list holds something that is no row, or only the order differs.
Difference find_difference(const TestCase& test_case, const Rows& right, const Rows& answer);

// Such as "5 rows where the rule keeps 4: 2 added, 1 lost".
std::string tally_text(const Rows& right, const Rows& answer);

// The shortest that reads back as the same value.
std::string number_text(double value, FloatType type);

// The sentence, a table of the boxes and their overlap.
std::string text_of(const Difference& difference, const TestCase& test_case,
                    const datasets::Names& names = {});

std::string svg_of(const Difference& difference, const TestCase& test_case);

}  // namespace nms::harness
