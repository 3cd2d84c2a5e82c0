// The Markdown page that `nms-bench libraries` writes.
#pragma once

#include <string>
#include <vector>

#include "harness/conformance/conformance.hpp"

namespace nms::harness {

struct RuleConformance {
  Variant rule;
  Conformance result;
};

struct LibraryConformance {
  std::string name;
  std::vector<RuleConformance> rules{};  // Those that it has. The first is plain greedy NMS.
  std::string absence{};                 // Why it could not be tested.
};

// Each report becomes one table of times.
std::string libraries_page(const std::vector<LibraryConformance>& libraries,
                           const std::vector<reports::Report>& runs);

}  // namespace nms::harness
