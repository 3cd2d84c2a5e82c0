#pragma once

#include <string_view>

#include "datasets/columns/table.hpp"
#include "datasets/read_options.hpp"

namespace nms::datasets {

// Reads the array `boxes`, or the only one. Each other array with a value for each box is a column.
Table read_npz(std::string_view bytes, const ReadOptions& options);

}  // namespace nms::datasets
