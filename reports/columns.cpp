#include "reports/columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/text.hpp"

namespace nms::reports {
namespace {

std::size_t letters_in(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string as_cell(std::string_view text) {
  std::string cell;
  for (const char letter : printable(text)) {
    if (std::string_view("\\|<[*`&").find(letter) != std::string_view::npos) cell += '\\';
    cell += letter;
  }
  return cell;
}

void add_once(Row& names, const std::string& name) {
  if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
}

std::vector<Row> transposed(const std::vector<Row>& rows) {
  std::vector<Row> columns(rows.at(0).size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) columns.at(i).push_back(row[i]);
  }
  return columns;
}

std::string lay_out(const std::vector<Row>& rows, std::size_t names, LastColumn last) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], letters_in(row[i]));
  }
  const auto is_number = [&](std::size_t i) {
    return i >= names && (last == LastColumn::number || i + 1 != widths.size());
  };
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text +=
          fmt::format(fmt::runtime(is_number(i) ? "| {:>{}} " : "| {:<{}} "), row[i], widths[i]);
    }
    text += "|\n";
    if (&row != rows.data()) continue;
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += "|" + std::string(widths[i] + 1, '-') + (is_number(i) ? ":" : "-");
    }
    text += "|\n";
  }
  return text;
}

}  // namespace nms::reports
