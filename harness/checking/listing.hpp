// Judges the order and the scores in which another library lists the rows of one call.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "algorithms/rule.hpp"
#include "datasets/box_set.hpp"

namespace nms::harness {

struct CallAnswer {
  std::vector<std::int32_t> given{};  // The rows of the set that the call got: whole groups.
  std::vector<std::int32_t> kept{};   // Its answer, as places in `given`.
  std::vector<double> scores{};       // Empty, or one for each kept row.

  bool operator==(const CallAnswer&) const = default;
};

// A sentence on the first fault. The call knows nothing of images, so its whole answer must fall
// by score; equal scores may come in any order. Which rows it keeps is for the caller to judge.
template <class T>
std::optional<std::string> fault_in_listing(const datasets::BoxSet<T>& set, const Rule& rule,
                                            const CallAnswer& answer);

}  // namespace nms::harness
