// Every result of one machine, in tables that fit a screen.
#pragma once

#include "reports/page/survey.hpp"
#include "reports/render.hpp"

namespace nms::reports {

// Tables with a row for each algorithm and a column for each case, and the numbered reasons of them
// all.
View matrix_view(const Survey& survey);

}  // namespace nms::reports
