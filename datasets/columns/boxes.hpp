// The second step of reading any file: from named columns to boxes.
#pragma once

#include "datasets/box_set.hpp"
#include "datasets/columns/table.hpp"
#include "datasets/read_options.hpp"

namespace nms::datasets {

// Without a precision it gives float32, unless that would spoil the values. Refuses a table that
// has more than one reading, with the flags that choose one.
AnyLoaded boxes_in(Table table, const ReadOptions& options, std::optional<Precision> precision);

}  // namespace nms::datasets
