// The axis-aligned boxes around rotated ones, which is what a rule for axis-aligned boxes takes of
// such a set.
#pragma once

#include <cmath>

#include "algorithms/rule.hpp"
#include "algorithms/shapes/rotated.hpp"
#include "datasets/box_set.hpp"

namespace nms::harness {

// A set without angles comes back as it is.
template <class T>
datasets::BoxSet<T> axis_aligned(datasets::BoxSet<T> set, const Rule& rule) {
  const double half_turn = TypedRule<T>(rule).variant.half_turn;
  const BoxInput<T> input = set.view();
  if (input.angles == nullptr) return set;
  for (std::int32_t row = 0; row < input.count; ++row) {
    const T angle = set.angles[row];
    set.boxes[row] =
        std::isfinite(angle)
            ? Oriented::of(input.rotated_box(row), half_turn).template axis_aligned<T>()
            : Box<T>{angle, 0, 0, 0};  // It stays invalid.
  }
  set.angles.clear();
  return set;
}

}  // namespace nms::harness
