// What `compare` and `gate` have in common.
#pragma once

#include <CLI/App.hpp>
#include <optional>
#include <string>

#include "harness/cli/commands.hpp"
#include "reports/gate/comparison.hpp"

namespace nms::harness {

struct VerdictFiles {
  std::optional<std::string> markdown{};
  std::optional<std::string> junit{};
};

// All but --risk and --relative-to, which only `compare` has.
void add_verdict_options(CLI::App& command, reports::GateOptions& gate);

// Writes the files and prints the table. Throws std::invalid_argument if it is undecided.
Exit announce(const reports::Comparison& comparison, const VerdictFiles& files);

}  // namespace nms::harness
