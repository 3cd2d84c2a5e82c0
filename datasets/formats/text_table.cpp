#include "datasets/formats/text_table.hpp"

#include <algorithm>

#include "datasets/columns/cell_values.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
bool is_line_break(char letter) { return letter == '\n' || letter == '\r'; }

bool ends_cell(char letter, char separator) {
  return is_line_break(letter) || letter == separator || (separator == ' ' && is_blank(letter));
}

// Where quotation marks are labels, as in OCR, the text between two of them is rows, not a cell.
bool spans_rows(std::string_view quoted, char separator) {
  if (std::none_of(quoted.begin(), quoted.end(), is_line_break)) return false;
  std::size_t numbers = 0;
  while (!quoted.empty() && numbers < kNumbersInABox) {
    const auto* end = std::find_if(quoted.begin(), quoted.end(),
                                   [=](char letter) { return ends_cell(letter, separator); });
    std::string_view cell(quoted.begin(), end);
    quoted.remove_prefix(std::min(cell.size() + 1, quoted.size()));
    while (!cell.empty() && is_blank(cell.back())) cell.remove_suffix(1);
    numbers += is_number(cell) ? 1 : 0;
  }
  return numbers == kNumbersInABox;
}

}  // namespace

TextTable::TextTable(std::string_view text) : rest_(without_byte_order_mark(text)) {}

bool TextTable::next(char separator, std::vector<std::string>& cells) {
  cells.clear();
  if (at_end()) return false;
  line_ = next_line_;
  if (separator == '|') skip_left_border();
  while (true) {
    if (cells.size() == kMaxColumns) {
      refuse("line {} has more than the limit of {} cells", line_, kMaxColumns);
    }
    skip_blanks(separator);
    std::string& cell = cells.emplace_back();
    if (!take_quoted(separator, cell)) {
      const auto* end = std::find_if(rest_.begin(), rest_.end(),
                                     [=](char letter) { return ends_cell(letter, separator); });
      cell.assign(rest_.begin(), end);
      rest_.remove_prefix(cell.size());
      while (!cell.empty() && is_blank(cell.back())) cell.pop_back();
    }
    if (at_end() || is_line_break(rest_[0])) break;
    rest_.remove_prefix(1);
  }
  take_line_break();
  return true;
}

TextTable TextTable::take_line() {
  TextTable line(rest_.substr(0, rest_.find_first_of("\r\n")));
  line.next_line_ = next_line_;
  rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_of("\r\n")));
  take_line_break();
  return line;
}

void TextTable::skip_blanks(char separator) {
  while (!at_end() && is_blank(rest_[0]) && !(rest_[0] == '\t' && separator == '\t')) {
    rest_.remove_prefix(1);
  }
}

// Markdown has a bar at both ends of a line.
void TextTable::skip_left_border() {
  skip_blanks('|');
  const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
  if (line.starts_with('|') && line[line.find_last_not_of(" \t")] == '|') rest_.remove_prefix(1);
}

// False, taking nothing, unless quotes enclose the whole cell: a stray quote is plain text.
bool TextTable::take_quoted(char separator, std::string& cell) {
  if (!rest_.starts_with('"')) return false;
  std::size_t close = rest_.find('"', 1);
  while (close != std::string_view::npos && rest_.substr(close).starts_with("\"\"")) {
    close = rest_.find('"', close + 2);
  }
  if (close == std::string_view::npos) return false;
  std::size_t end = close + 1;
  while (end < rest_.size() && !ends_cell(rest_[end], separator) && is_blank(rest_[end])) ++end;
  if (end < rest_.size() && !ends_cell(rest_[end], separator)) return false;
  if (spans_rows(rest_.substr(1, close - 1), separator)) return false;

  for (std::size_t i = 1; i < close; i += rest_[i] == '"' ? 2 : 1) cell += rest_[i];
  next_line_ += std::count(cell.begin(), cell.end(), '\n');
  rest_.remove_prefix(end);
  return true;
}

void TextTable::take_line_break() {
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++next_line_;
}

}  // namespace nms::datasets
