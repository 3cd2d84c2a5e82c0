// The charts of one case, with a row for each algorithm. Each is null if it would be empty.
#pragma once

#include "reports/page/canvas.hpp"
#include "reports/page/survey.hpp"

namespace nms::reports {

View speed_up_chart(const Case& one);
View spread_chart(const Case& one);
View memory_chart(const Case& one);

}  // namespace nms::reports
