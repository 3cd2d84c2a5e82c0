// Boxes as text: a table, with or without a header, or a printout. docs/data.md lists the forms.
#pragma once

#include <string_view>

#include "datasets/columns/column_list.hpp"

namespace nms::datasets {

// Adds the text's rows to the table, which in a folder has those of the earlier files.
void read_text(std::string_view text, const ColumnList& given, Table& table);

}  // namespace nms::datasets
