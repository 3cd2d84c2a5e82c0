// Reads pasted lists, arrays and tensors: text whose rows are marked by brackets.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "datasets/columns/fields.hpp"
#include "datasets/columns/table.hpp"

namespace nms::datasets {

struct PrintedRow {
  Cells cells{};
  std::size_t line = 0;
};

struct Printout {
  std::vector<PrintedRow> rows{};
  std::map<Field, Cells> lists{};  // From lines such as `scores = [...]`.
};

// Whether the first four numbers that stand together do so in brackets.
bool is_printout(std::string_view text);

// `line` is the one on which the text starts.
Printout parse_printout(std::string_view text, std::size_t line = 1);

// Every value in the text's brackets, in order.
Cells printed_values(std::string_view text, std::size_t line = 1);

}  // namespace nms::datasets
