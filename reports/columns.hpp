// Aligned tables for a terminal. They are also valid Markdown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nms::reports {

using Row = std::vector<std::string>;

std::string as_cell(std::string_view text);

void add_once(Row& names, const std::string& name);

std::vector<Row> transposed(const std::vector<Row>& rows);

enum class LastColumn { text, number };

// The first row is the header. The first `names` columns hold text; those up to the last, numbers.
std::string lay_out(const std::vector<Row>& rows, std::size_t names = 1,
                    LastColumn last = LastColumn::text);

}  // namespace nms::reports
