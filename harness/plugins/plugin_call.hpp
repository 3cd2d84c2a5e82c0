// Translates the harness's calls into those of the C interface.
#pragma once

#include "harness/plugins/plugin.hpp"

namespace nms::harness {

Algorithm algorithm_of(const nms_plugin& description);

// Whether it takes the variant in some precision.
bool follows(const Plugin& plugin, const Variant& variant);

}  // namespace nms::harness
