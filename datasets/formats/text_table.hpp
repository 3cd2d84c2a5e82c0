// Cuts delimited text into lines and cells.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nms::datasets {

inline constexpr std::size_t kMaxColumns = 100'000;
inline constexpr std::size_t kNumbersInABox = 4;

inline std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

class TextTable {
 public:
  explicit TextTable(std::string_view text);

  // Reads the next record's cells, trimmed and unquoted; false at the end. A space as the
  // separator means any run of blanks. A quoted cell may hold separators and line breaks.
  bool next(char separator, std::vector<std::string>& cells);

  // The line on which the last record began, from 1.
  std::size_t line() const { return line_; }
  std::size_t next_line() const { return next_line_; }

  // The next line alone, which is passed over.
  TextTable take_line();

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

 private:
  void skip_blanks(char separator);
  void skip_left_border();
  bool take_quoted(char separator, std::string& cell);
  void take_line_break();

  std::string_view rest_;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
};

}  // namespace nms::datasets
