// Loads a shared library, and checks what it says of itself.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "algorithms/algorithm.hpp"
#include "harness/plugins/nms_plugin.h"

namespace nms::harness {

struct Plugin {
  nms_plugin description;  // The fields that its version lacks are zero.

  // Its workspace_size throws Skipped for a call that the plug-in does not take. It writes a mask
  // or boxes in place of the rows, so a PreparedCall of it needs output_layout().
  Algorithm algorithm{};

  bool has(std::uint32_t feature) const { return (description.features & feature) != 0; }
};

// The library stays loaded. Throws std::invalid_argument, naming the file and the cause.
Plugin load_plugin(const std::string& path);

// Their names must differ from each other's and from those of `known`.
std::vector<Plugin> load_plugins(const std::vector<std::string>& paths,
                                 std::span<const Algorithm> known);

}  // namespace nms::harness
