// Makes one report of several: the processes of a run, the shards of a sweep, or peers and methods.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/report.hpp"

namespace nms::reports {

// Of a process whose samples are already there.
enum class Repeats { count, drop };

// Appends new results, and gathers the samples of those that `into` has as further processes. A
// result that is wrong or failed in any process stays so. Throws std::invalid_argument if the
// hardware, the commit or the build differs, or past kMaxProcesses.
void join_into(Report& into, const Report& part, Repeats repeats);

// The same for all of them, at least one, which may overlap. The whole is partial if a part is, or
// if it joins some shards of a sweep but not all.
Report join(std::span<const Report> parts);

// A sentence for each sweep that lacks some of its shards.
std::vector<std::string> missing_shards(std::span<const Report> reports);

}  // namespace nms::reports
