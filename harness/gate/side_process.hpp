// One process of one side of the gate.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/gate/sides.hpp"
#include "reports/report.hpp"

namespace nms::harness {

struct SideProcess {
  reports::Report report{};  // Under the name that both sides share.
  std::vector<std::string> warnings{};
};

// A wrong or failed result is for the comparison to judge, but a process that leaves no whole
// report at `path` throws: std::invalid_argument if it refused its input.
SideProcess run_side(const Side& side, const std::filesystem::path& path, Launcher& launcher);

}  // namespace nms::harness
