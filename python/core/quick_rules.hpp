// The rules of the last few quick calls. A pipeline keeps to a few sets of keywords, and reading
// one takes longer than the work on a few boxes.
#pragma once

#include <nanobind/nanobind.h>

#include <tuple>

#include "algorithms/rule.hpp"

namespace nms::python {

// A valid rule that cpu-tuned follows on the rows as they are: Algorithm::run would add no step.
struct QuickRule {
  std::tuple<TypedRule<float>, TypedRule<double>> typed;
  bool agnostic;
  bool refuses_negative_scores;
  int threads;
};

// Null if the keywords are wrong, or need the general call. It needs the GIL and an IeeeMode, and
// the rule lives only until the GIL is released.
const QuickRule* quick_rule(double iou_threshold, const nanobind::dict& keywords);

}  // namespace nms::python
