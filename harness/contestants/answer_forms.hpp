// An implementation may name the rows that it keeps by number, by a keep mask or by their boxes.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

enum class AnswerForm { indices, mask, boxes };

inline constexpr std::array kAnswerFormNames = {"indices", "mask", "boxes"};

// Throws std::invalid_argument, listing the names.
AnswerForm find_answer_form(const std::string& name);

struct ReturnedBoxes {
  std::vector<double> numbers{};  // Four for each box, or five if they are rotated.
  double slack = 0;               // What printing, or a cast to integers, may have rounded away,
  double relative_slack = 0;      // and the same as a share of a number.
};

// The place in `listed` of each of `count` rows, or kNoLimit.
Rows places_in(const Rows& listed, std::int32_t count);

// The rows of `set` that have those boxes. Among equal boxes it takes the one with the listed
// score, and else the first in `preferred`, so that a right answer is never misread. Throws
// std::invalid_argument for a box that the set does not have.
Rows rows_with(const ReturnedBoxes& boxes, std::span<const ListedScore> scores,
               const datasets::BoxSet<double>& set, const Rows& preferred);

// What a program has printed. If `form` is unset and the text can tell, it is set. Throws
// std::invalid_argument.
Answer printed_answer(const std::string& text, const TestCase& test_case,
                      std::optional<AnswerForm>& form);

}  // namespace nms::harness
