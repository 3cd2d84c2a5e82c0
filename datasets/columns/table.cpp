#include "datasets/columns/table.hpp"

#include <algorithm>

#include "datasets/input_error.hpp"

namespace nms::datasets {

std::string_view Texts::operator[](std::size_t row) const {
  if (row >= size()) return {};
  const std::size_t start = row == 0 ? 0 : ends_[row - 1];
  return std::string_view(letters_).substr(start, ends_[row] - start);
}

void Texts::set(std::size_t row, std::string_view text) {
  ends_.resize(row, letters_.size());
  letters_ += text;
  ends_.push_back(letters_.size());
}

std::string Column::cell(std::size_t row) const {
  return numbers.empty() ? std::string(texts[row]) : fmt::to_string(numbers[row]);
}

void Table::end_row() {
  require_within_row_limit(++rows);
  if (rows * (listed.size() + named.size()) > kMaxCells) {
    refuse("it has more than the limit of {} cells", kMaxCells);
  }
}

Column& Table::add_image_column(const std::vector<std::size_t>& ends, std::string source) {
  Column& images = named.emplace_back(Column{.name = "image", .source = std::move(source)});
  for (std::size_t image = 0; image < ends.size(); ++image) {
    images.numbers.resize(ends[image], static_cast<double>(image));
  }
  return images;
}

std::string Table::place_of(const Column& column, std::size_t row) const {
  if (!column.source.empty()) return fmt::format("{}: row {}", column.source, row);
  if (lines.empty()) return fmt::format("row {}", row);
  const auto next = std::ranges::upper_bound(files, row, {}, &File::first_row);
  return fmt::format("{}line {} (row {})", next == files.begin() ? "" : next[-1].name + ": ",
                     lines[row], row);
}

}  // namespace nms::datasets
