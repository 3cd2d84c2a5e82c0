// Guards and messages about the files that a subcommand reads and writes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/outputs.hpp"

namespace nms::harness {

using reports::OutputKind;

struct OutputFile {
  std::optional<std::string> path;  // Absent if it is not asked for.
  OutputKind kind;
};

// Refuses an output that cannot be written, or that is also an input or another output. Unless
// `force` is set, it also refuses one that would replace a file of another kind.
void require_safe_outputs(const std::vector<OutputFile>& outputs,
                          const std::vector<std::string>& inputs, bool force);

inline constexpr const char* kForceHelp = "Let an output replace a file of another kind";

void warn(const std::string& message);

// The name of a built-in set wins over that of a file.
void warn_if_a_set_hides_file(const std::string& name);

}  // namespace nms::harness
