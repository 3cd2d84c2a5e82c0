// What a measure may ask of axis-aligned boxes. shapes/rotated.hpp has the same functions.
#pragma once

#include "algorithms/rule.hpp"

namespace nms {

// The contract's areas, in the boxes' precision.
template <class T>
NMS_HOST_DEVICE inline Areas<T> pair_areas(const TypedRule<T>& rule, const Box<T>& a,
                                           const Box<T>& b) {
  return rule.pair.areas(a, b);
}

template <class T>
NMS_HOST_DEVICE inline Box<T> corners_of(const Box<T>& box) {
  return box;
}

}  // namespace nms
