// Searches for the known deviations that reproduce one answer exactly.
#pragma once

#include "harness/diagnosis/model.hpp"
#include "reports/text.hpp"

namespace nms::harness {

struct Explanation {
  std::vector<Model> models{};           // Each is enough alone. The likelier come first.
  std::vector<std::string> libraries{};  // The library profiles that give this answer.
  std::vector<std::string> untried{};    // Too slow to model on these rows.
  bool is_thin = false;                  // So few rows are wrong that a model may match by chance.
  bool is_from_a_sample = false;
  bool needs_own_tie_order = false;  // The models match only with the answer's tie order.
};

inline constexpr std::int64_t kConvincingRows = 5;

// Whether fewer rows than that are wrong, or out of place.
bool is_thin_evidence(const Rows& right, const Rows& answer);

// Explains a wrong answer. With `any_order`, the caller must have applied sort_by_rank to it.
Explanation explain(const TestCase& test_case, const Rows& answer, bool any_order = false);

// Of deviations or causes, such as ">= and +1".
template <class Part>
std::string names_of(const std::vector<Part>& parts) {
  std::vector<std::string> names;
  names.reserve(parts.size());
  for (const Part& part : parts) names.push_back(part.name);
  return reports::list_text(names);
}

}  // namespace nms::harness
