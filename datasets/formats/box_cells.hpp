// A table in which one cell holds a whole box, as a printed list or dictionary. Ultralytics' to_csv
// writes such a table, and so does pandas for COCO results.
#pragma once

#include <optional>
#include <string_view>

#include "datasets/columns/column_list.hpp"

namespace nms::datasets {

// Nothing for any other text.
std::optional<Table> read_box_cells(std::string_view text, const ColumnList& given);

}  // namespace nms::datasets
