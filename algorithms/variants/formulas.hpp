// The one definition of the variants' formulas, for CPU and GPU code. An IoU is the contract's, in
// the boxes' precision. What follows from it is float64, and is rounded once at the end.
#pragma once

#include <cmath>

#include "algorithms/rule.hpp"
#include "algorithms/variants/rotated.hpp"

namespace nms {

// The pair's IoU if it is above the test's threshold, and else 0.
template <class T, bool kPlain>
NMS_HOST_DEVICE inline T counted_iou(const PairTest<T, kPlain>& pair, const Box<T>& a,
                                     const Box<T>& b) {
  if (!pair.may_conflict(a, b)) return 0;
  const T iou = areas_of(a, b, [&](T low, T high) { return pair.side(low, high); }).iou();
  return iou > pair.threshold ? iou : 0;
}

// The same for Soft-NMS, in which OpenCV's overlap compares with the threshold in float64.
template <class T>
NMS_HOST_DEVICE inline T soft_iou(const PairTest<T>& pair, const Box<T>& a, const Box<T>& b) {
  if (pair.formula != Formula::wide_quotient) return counted_iou(pair, a, b);
  if (!pair.conflict(a, b)) return 0;
  return areas_of(a, b, [&](T low, T high) { return pair.side(low, high); }).iou();
}

// Soft-NMS multiplies a score by exp(-log decay) for each box that is picked before it.
template <class T>
NMS_HOST_DEVICE inline double soft_log_decay(const TypedVariant<T>& variant, double iou) {
  return variant.kind == RuleKind::soft_linear ? -log1p(-iou) : iou * iou / variant.sigma;
}

// Matrix NMS's term is f(iou) / f(c), where c is the higher-ranked box's own largest IoU. A term
// that would raise the score is 1, since the best box's term never does.
// The key rises with the term and needs no exponential. matrix_factor() turns it into the term.
template <class T>
NMS_HOST_DEVICE inline double matrix_key(const TypedVariant<T>& variant, double iou, double c) {
  if (variant.linear_kernel) return iou <= c ? 1 : (1 - iou) / (1 - c);
  return lesser((c - iou) * (iou + c), 0.0);
}

template <class T>
NMS_HOST_DEVICE inline double matrix_factor(const TypedVariant<T>& variant, double key) {
  return variant.linear_kernel ? key : exp(variant.sigma * key);
}

// The new score, or NaN if that is not above the floor.
template <class T>
NMS_HOST_DEVICE inline T decayed(const TypedVariant<T>& variant, T score, double factor) {
  // A product of floats often lies just between two, where exp's last bit would tip it either way.
  constexpr double kTieBreak = sizeof(T) == sizeof(float) ? 1 + 1.2345e-12 : 1;
  const auto lowered = static_cast<T>(score * (factor * kTieBreak));
  return lowered > variant.score_floor ? lowered : static_cast<T>(NAN);
}

// DIoU's (d^2 / c^2)^beta.
template <class T>
NMS_HOST_DEVICE inline double distance_penalty(const TypedVariant<T>& variant, const Box<T>& a,
                                               const Box<T>& b) {
  const auto squared = [](double x, double y) {
    return rounded_product(x, x) + rounded_product(y, y);
  };
  const auto apart = [](double one, double other) { return one - other; };
  const double share =
      squared(apart(a.x1, b.x1) + apart(a.x2, b.x2), apart(a.y1, b.y1) + apart(a.y2, b.y2)) /
      squared(2 * apart(greater(a.x2, b.x2), lesser(a.x1, b.x1)),
              2 * apart(greater(a.y2, b.y2), lesser(a.y1, b.y1)));
  if (!(share > 0)) return 0;
  return variant.beta == 1 ? share : pow(share, variant.beta);
}

// The pair test bounds both of these: it has DIoU's threshold, and passes any bounding boxes that
// meet.
template <class T, bool kPlain>
NMS_HOST_DEVICE inline bool conflict_by_distance(const TypedVariant<T>& variant,
                                                 const PairTest<T, kPlain>& pair, const Box<T>& a,
                                                 const Box<T>& b) {
  const T iou = counted_iou(pair, a, b);
  return iou > 0 && static_cast<T>(iou - distance_penalty(variant, a, b)) > variant.threshold;
}

template <class T>
NMS_HOST_DEVICE inline double rotated_overlap(const TypedVariant<T>& variant, const Oriented& a,
                                              const Oriented& b) {
  const double iou = rotated_iou(a, b);
  const bool is_full = variant.nested_boxes_overlap_fully && iou > 0 &&
                       (b.seen_from(a).lies_inside(a) || a.seen_from(b).lies_inside(b));
  return is_full ? 1 : iou;
}

template <class T>
NMS_HOST_DEVICE inline bool conflict_by_rotated_iou(const TypedVariant<T>& variant,
                                                    const Oriented& higher, const Oriented& lower) {
  return static_cast<T>(rotated_overlap(variant, higher, lower)) > variant.threshold;
}

// A rotated row, as the exact test and the pair test take it. An invalid one gets an invalid
// bounding box.
template <class T>
struct RotatedRow {
  NMS_HOST_DEVICE RotatedRow(const TypedRule<T>& rule, const BoxInput<T>& input, std::int32_t row) {
    if (!rule.admits(input.boxes[row], input.scores[row]) || !is_finite(input.angles[row])) return;
    exact = Oriented::of(input.boxes[row], input.angles[row], rule.variant.half_turn);
    bounding_box = exact.bounding_box<T>();
  }

  Oriented exact{};
  Box<T> bounding_box{static_cast<T>(NAN), 0, 0, 0};
};

}  // namespace nms
