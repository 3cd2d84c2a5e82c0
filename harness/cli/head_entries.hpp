// The contests of a run on one head, and the options that only heads take.
#pragma once

#include "harness/cli/entries.hpp"

namespace nms::harness {

void add_head_options(CLI::App& command, HeadOptions& options);

// Loads the stop's head. The other arguments must outlive the entries.
void add_head_entries(const Sweep::Stop& stop, const Sweep& sweep, const RunOptions& options,
                      const Truth* truth, std::vector<Entry>& entries);

}  // namespace nms::harness
