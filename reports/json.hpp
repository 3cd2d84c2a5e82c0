#pragma once

#include <string>

#include "reports/report.hpp"

namespace nms::reports {

std::string to_json_text(const Report& report);

}  // namespace nms::reports
