// Boxes in JSON or JSON Lines. docs/data.md lists the layouts.
#pragma once

#include <string_view>

#include "datasets/columns/column_list.hpp"

namespace nms::datasets {

// Whether the text begins as a JSON object, or as lists of them.
bool starts_as_json_objects(std::string_view text);

Table read_json(std::string_view text, const ColumnList& given);

}  // namespace nms::datasets
