// A plug-in, called in this process.
#pragma once

#include "harness/contestants/contestant.hpp"
#include "harness/plugins/plugin.hpp"

namespace nms::harness {

// `max_workspace` is for ask(). A contest brings its own.
std::shared_ptr<Contestant> plugin_contestant(Plugin plugin,
                                              std::uint64_t max_workspace = kDefaultMaxWorkspace);

}  // namespace nms::harness
