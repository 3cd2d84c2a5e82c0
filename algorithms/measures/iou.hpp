// Intersection over union.
#pragma once

#include "algorithms/measures/defaults.hpp"

namespace nms::measures {

struct Iou : Defaults {
  static constexpr const char* kName = "iou";
  static constexpr bool kIsAtMostIou = true;

  template <class T>
  NMS_HOST_DEVICE static double overlap(const TypedRule<T>& rule, const Box<T>& a,
                                        const Box<T>& b) {
    return pair_areas(rule, a, b).iou();
  }

  template <class T>
  NMS_HOST_DEVICE static double overlap(const TypedRule<T>& rule, const Oriented& a,
                                        const Oriented& b) {
    const bool is_full = rule.variant.nested_boxes_overlap_fully && !a.is_empty() &&
                         !b.is_empty() &&
                         (b.seen_from(a).lies_inside(a) || a.seen_from(b).lies_inside(b));
    return is_full ? 1 : pair_areas(rule, a, b).iou();
  }
};

}  // namespace nms::measures
