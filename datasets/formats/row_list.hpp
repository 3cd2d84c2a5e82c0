// An answer as someone wrote it down: row numbers, in output order.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nms::datasets {

struct PrintedScore {
  double value;
  double last_digit;  // What one unit of it is worth, going by the whole list.
};

struct RowList {
  std::vector<std::int32_t> rows{};  // Not checked against any set.
  std::vector<std::string> warnings{};
  std::vector<PrintedScore> scores{};  // Where allowed, from pairs of a row and its score.
  bool is_in_triples = false;          // Where allowed, `rows` is ONNX's [K,3] answer, flattened.
};

// An .npy array, or text: numbers on one line or on a line each, or a printed list, array or
// tensor. Throws std::invalid_argument.
RowList read_row_list(std::string_view bytes, bool may_have_scores = false,
                      bool may_be_onnx = false);

}  // namespace nms::datasets
