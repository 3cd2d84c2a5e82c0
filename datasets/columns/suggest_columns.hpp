#pragma once

#include <string>

#include "datasets/columns/column_list.hpp"

namespace nms::datasets {

// A reader that knows that it will only be asked for advice can stop here.
inline constexpr std::size_t kRowsForASuggestion = 100'000;
inline constexpr std::size_t kWidestSuggestion = 20;

// The --columns lists that fit the values in the table's listed columns, the likeliest first.
std::string suggest_columns(const Table& table, const ColumnList& given, bool rotated);

}  // namespace nms::datasets
