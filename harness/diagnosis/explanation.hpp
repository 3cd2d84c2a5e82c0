// Searches for the known deviations that reproduce one answer exactly.
#pragma once

#include "harness/diagnosis/model.hpp"

namespace nms::harness {

struct Explanation {
  std::vector<Model> models{};           // Each is enough alone. The likelier come first.
  std::vector<std::string> libraries{};  // The library profiles that give this answer.
  std::vector<std::string> untried{};    // Too slow to model on these rows.
  bool is_thin = false;                  // So few rows are wrong that a model may match by chance.
  bool is_from_a_sample = false;
  bool needs_own_tie_order = false;  // The models match only with the answer's tie order.
};

// Under any rule but plain greedy NMS, deviations are combined only on up to this many rows.
inline constexpr std::int32_t kRowsForCombinations = 3000;

// Explains a wrong answer.
Explanation explain(const TestCase& test_case, const Answer& answer);

// Such as ">= and +1".
std::string names_of(const Model& model);

}  // namespace nms::harness
