// The result that a speed-up is measured over.
#pragma once

#include "reports/page/survey.hpp"

namespace nms::reports {

// For the methods on one device: the best-known library there, or else on another device, or else
// the reference, or else the slowest result. Exact answers come first. The case must have a time.
const Result& baseline_of(const Case& one, const std::string& device);

// A sentence that names the baselines of these cases' speed-ups.
std::string baselines_text(const std::vector<const Case*>& cases);

}  // namespace nms::reports
