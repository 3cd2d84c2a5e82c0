// Intersection over the smaller area, which is 1 for a box inside another.
//
// A small box in a corner of a large one overlaps it fully, whatever the threshold. So only an
// empty intersection rules a pair out, which is the default bound.
#pragma once

#include "algorithms/measures/defaults.hpp"

namespace nms::measures {

struct Ios : Defaults {
  static constexpr const char* kName = "ios";

  template <class T, class Figure>
  NMS_HOST_DEVICE static double overlap(const TypedRule<T>& rule, const Figure& a,
                                        const Figure& b) {
    const auto areas = pair_areas(rule, a, b);
    return areas.intersection / areas.smaller_area;
  }
};

}  // namespace nms::measures
