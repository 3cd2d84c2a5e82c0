// Names why an answer is wrong under any rule but plain greedy NMS. Such an answer has a tolerance,
// so a cause is named if the answer replays under the rule that the cause turns it into.
#pragma once

#include <string>
#include <vector>

#include "datasets/box_set.hpp"
#include "harness/checking/replay.hpp"

namespace nms::harness {

// Up to this size, pairs of causes are tried too.
inline constexpr std::int32_t kRowsForPairsOfCauses = 3000;

struct Cause {
  std::string name;
  std::string detail;
};

// Each entry alone accounts for the answer. It is one cause, or two together if no single one does.
template <class T>
std::vector<std::vector<Cause>> causes_of(const datasets::BoxSet<T>& set, const Rule& rule,
                                          std::span<const std::int32_t> rows,
                                          std::span<const ListedScore> scores, bool any_order);

}  // namespace nms::harness
