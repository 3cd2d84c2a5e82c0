#pragma once

#include <string>

#include "reports/setting_sweep.hpp"

namespace nms::reports {

// For a terminal: a heading, a row for each setting with the best marked, and the verdict.
std::string setting_table(const SettingSweep& sweep);

}  // namespace nms::reports
