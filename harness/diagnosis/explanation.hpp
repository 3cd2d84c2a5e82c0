// Searches for the known deviations that reproduce one answer exactly.
#pragma once

#include "harness/diagnosis/model.hpp"

namespace nms::harness {

struct Explanation {
  std::vector<Model> models{};           // Each is enough alone. The likelier come first.
  std::vector<std::string> libraries{};  // Whose profile gives the answer.
  std::vector<std::string> untried{};    // Too slow to model on these rows.
  bool needs_own_tie_order = false;      // The models give the answer only under its order of ties.
};

// For an answer that is not the right one. With `any_order` it has been through sort_by_rank.
Explanation explain(const TestCase& test_case, const Rows& answer, bool any_order = false);

// Such as ">= and +1".
std::string names_of(const Model& model);

}  // namespace nms::harness
