#pragma once

#include <string>

#include "datasets/box_set.hpp"

namespace nms::datasets {

// An archive of the float32 arrays boxes and scores, and the int32 arrays classes and images if
// the set has them. The bytes depend on the set alone.
std::string to_npz(const BoxSet<float>& set);

}  // namespace nms::datasets
