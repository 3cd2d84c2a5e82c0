// What decides an answer, apart from the rows. docs/contract.md gives the meaning of each part.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "algorithms/pair_test.hpp"

namespace nms {

struct Rule {
  double iou_threshold = 0.5;  // Like score_min, rounded to the boxes' precision before use.
  std::optional<double> score_min{};
  std::optional<std::int32_t> top_k{};
  std::optional<std::int32_t> max_per_class{};
  std::optional<std::int32_t> max_out{};
  bool agnostic = false;
};

// Throws std::invalid_argument, naming the part that is out of range.
void validate(const Rule& rule);

inline constexpr std::int32_t kNoLimit = std::numeric_limits<std::int32_t>::max();

// A rule in one precision, as plain values that a kernel can take.
template <class T>
struct TypedRule {
  explicit TypedRule(const Rule& rule)
      : pair{static_cast<T>(rule.iou_threshold)},
        score_min(
            static_cast<T>(rule.score_min.value_or(-std::numeric_limits<double>::infinity()))),
        has_score_min(rule.score_min.has_value()),
        top_k(rule.top_k.value_or(kNoLimit)),
        max_per_class(rule.max_per_class.value_or(kNoLimit)),
        max_out(rule.max_out.value_or(kNoLimit)) {}

  // Whether a row is valid and passes the score filter. A NaN score fails either comparison.
  NMS_HOST_DEVICE bool admits(const Box<T>& box, T score) const {
    const bool passes = has_score_min ? score > score_min : score >= score_min;
    return passes && is_finite(box.x1) && is_finite(box.y1) && is_finite(box.x2) &&
           is_finite(box.y2);
  }

  PairTest<T> pair;
  T score_min;
  bool has_score_min;
  std::int32_t top_k;
  std::int32_t max_per_class;
  std::int32_t max_out;
};

}  // namespace nms
