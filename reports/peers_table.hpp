// What a terminal or a Markdown page says of the libraries and Python functions in a run.
#pragma once

#include <string>

#include "reports/identity.hpp"

namespace nms::reports {

// For each task and device, the fastest built-in method beside the fastest peer. A peer counts even
// if its answer differs, so the lead is never overstated. Empty if no task has both.
std::string leads_table(const Report& report, const TaskLabels& labels);

// That table, how each peer was called, how its answers differ, and its versions.
std::string peers_text(const Report& report, const TaskLabels& labels);

}  // namespace nms::reports
