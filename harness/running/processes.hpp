// Repeats a run in fresh processes. They are spawned, not forked, because a fork keeps the memory
// layout, which causes much of the timing variation between processes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/running/record.hpp"

namespace nms::harness {

// In a child of run_in_processes(), returns the path for its report. Otherwise returns nothing.
std::optional<std::string> own_process_report();

// Runs this program `count` times in sequence, and adds each report to `record`. If a child stops
// with an error, which it prints itself, returns that child's exit status.
std::optional<int> run_in_processes(int count, const std::vector<std::string>& arguments,
                                    Record& record);

}  // namespace nms::harness
