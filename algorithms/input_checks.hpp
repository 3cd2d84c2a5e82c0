// Rows on which a rule has no answer, or not that of the library that it stands for. The rows are
// in host memory. Each function throws std::invalid_argument, with the cause and what settles it.
#pragma once

#include <optional>
#include <span>

#include "algorithms/rule.hpp"

namespace nms {

// Call it before any memory is sized by the count.
void require_row_count(std::int64_t count);

// The arrays that the rule's shape needs are there. It reads none of them.
template <class T>
void require_columns(const BoxInput<T>& input, const Rule& rule);

// A rule that multiplies scores would raise a negative one, and fusion weighs boxes by them.
inline bool refuses_negative_scores(const Variant& variant) {
  return variant.decays() || variant.fuses();
}

// The first row whose score is negative and passes the rule's filter. It throws nothing.
template <class T>
std::optional<std::size_t> first_negative_score(std::span<const T> scores,
                                                const TypedRule<T>& rule) {
  for (std::size_t row = 0; row < scores.size(); ++row) {
    if (scores[row] < 0 && rule.admits({}, scores[row])) return row;
  }
  return std::nullopt;
}

template <class T>
void require_no_negative_score(std::span<const T> scores, const Rule& rule);

// That check, those of polygons and models, and those of the soft rules under OpenCV's and mmcv's
// conventions.
template <class T>
void require_answerable(BoxInput<T> input, const Rule& rule);

// Whether require_answerable or quirk_in reads the boxes.
inline bool has_quirks(const Rule& rule) {
  const Convention& convention = rule.convention;
  return (convention.overlap == Overlap::opencv && rule.variant.is_box_iou()) ||
         (convention.floor_spares_best && rule.variant.is_soft());
}

// Whether require_answerable or quirk_in reads any of the rows.
inline bool inspects_rows(const Shape& shape, const Rule& rule) {
  const Variant& variant = rule.variant;
  return has_quirks(rule) || (refuses_negative_scores(variant) && !(rule.score_min >= 0)) ||
         (variant.fuses() && shape.has_models) ||
         (variant.chosen_shape() == BoxShape::polygon && !rule.convention.repair_corners);
}

}  // namespace nms
