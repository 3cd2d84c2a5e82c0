#pragma once

#include "reports/page/canvas.hpp"
#include "reports/page/trade_offs.hpp"

namespace nms::reports {

// Each rule's AP, or else the rows that it changes, by its time, with the Pareto frontier. Null
// unless two rules have such a figure.
View frontier_chart(const TradeOff& trade_off, Styles& styles);

}  // namespace nms::reports
