// Scores, classes and images that come apart from their boxes. Each function refuses a column that
// has not one value for each box.
#pragma once

#include <string_view>

#include "datasets/columns/table.hpp"
#include "datasets/formats/npy.hpp"

namespace nms::datasets {

Column column_of(const Cells& cells, std::string_view name, std::size_t rows);

// As [N], or as [B,N] beside a batch. Axes of length 1 do not count.
bool has_a_value_for_each_box(const NpyReader& array, const Table& table);
Column column_of(const NpyReader& array, std::string_view name, const Table& table);

// An .npy array, a printed list, or text with one value a line or all on one.
Column read_side_file(std::string_view bytes, std::string_view name, const Table& table);

}  // namespace nms::datasets
