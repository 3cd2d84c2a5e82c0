// The small tables of a page, for one machine.
#pragma once

#include "reports/page/survey.hpp"
#include "reports/page/trade_offs.hpp"
#include "reports/render.hpp"

namespace nms::reports {

// With a capital letter.
std::string heading(std::string noun);

View trade_off_view(const TradeOff& trade_off);

// Its facts, and its runs with their commands.
View machine_view(const Survey& survey);

}  // namespace nms::reports
