// An answer as an implementation lists it, and how it may stand to the right one.
#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/suppress.hpp"

namespace nms::harness {

using Rows = std::vector<std::int32_t>;

struct ListedScore {
  double value;
  double slack = 0;  // What printing or a narrower type may have rounded away.

  bool operator==(const ListedScore&) const = default;
};

struct Answer {
  Rows rows{};
  std::vector<ListedScore> scores{};  // Empty, or one for each row.
  bool has_order = true;              // A keep mask has none.

  bool operator==(const Answer&) const = default;
};

template <class T>
Answer as_answer(const Scored<T>& scored) {
  Answer answer{scored.rows};
  answer.scores.reserve(scored.scores.size());
  for (const T score : scored.scores) answer.scores.push_back({score});
  return answer;
}

enum class Verdict { right, tie_order, rounding, tie_order_and_rounding, fault };

}  // namespace nms::harness
