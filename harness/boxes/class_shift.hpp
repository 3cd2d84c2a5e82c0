// The harness shifts a set's classes once, on the host. Every method and checker then meets the
// same rows, and the shift is not timed.
#pragma once

#include <optional>

#include "algorithms/rule.hpp"
#include "datasets/box_set.hpp"

namespace nms::harness {

// Removes the rule's shift, and returns it unless the rule ignores it.
std::optional<ClassShift> take_class_shift(Rule& rule);

// Leaves the set as a method receives it under `rule` with that shift.
template <class T>
void shift_classes(datasets::BoxSet<T>& set, const ClassShift& shift, Rule rule);

}  // namespace nms::harness
