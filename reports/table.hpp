#pragma once

#include <string>

#include "reports/report.hpp"

namespace nms::reports {

inline constexpr const char* kDiffersMark = "†";
inline constexpr const char* kDiffersLegend = "† The answer differs from the contract's.\n";

// The summary for a terminal: a row for each data set, a column for each algorithm that ran, each
// rule's time against what it changes, the reason for every missing time, and the AP of a sweep's
// settings. The table is also valid Markdown.
// Only the times of a report on boxes, with a row for each method.
std::string times_by_method(const Report& report);

std::string to_table(const Report& report);

}  // namespace nms::reports
