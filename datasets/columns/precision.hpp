// Whether a file needs float64. docs/data.md states the rule.
#pragma once

#include <optional>
#include <string>

#include "datasets/columns/box_columns.hpp"

namespace nms::datasets {

// What float32 would spoil, if anything.
std::optional<std::string> loss_in_float32(const BoxColumns& boxes, const Reals& scores);

}  // namespace nms::datasets
