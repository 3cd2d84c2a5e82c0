#include "datasets/formats/side_file.hpp"

#include "datasets/formats/array.hpp"
#include "datasets/formats/printout.hpp"
#include "datasets/formats/text_table.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

// Lines are whole values, so that a name may hold blanks and a score a decimal comma.
Cells lines_of(std::string_view text, std::size_t rows) {
  Cells values;
  Cells cells;
  for (TextTable table(text); !table.at_end() && values.size() <= rows + 1;) {
    table.take_line().next('\t', cells);
    std::erase(cells, "");
    values.insert(values.end(), cells.begin(), cells.end());
  }
  return values;
}

bool is_printed_list(std::string_view text) {
  const std::size_t last = text.find_last_not_of(" \t\r\n");
  return last < text.size() && text.find('[') < text.find('\n') &&
         (text[last] == ']' || text[last] == ')');
}

}  // namespace

Column column_of(const Cells& cells, std::string_view name, std::size_t rows) {
  if (cells.size() != rows) {
    refuse("there are {} boxes, but {} {} values", rows,
           cells.size() > rows ? "more" : std::to_string(cells.size()), name);
  }
  Column column{.name = std::string(name), .source = fmt::format("the {} list", name)};
  for (std::size_t row = 0; row < rows; ++row) column.texts.set(row, cells[row]);
  return column;
}

bool has_a_value_for_each_box(const NpyReader& array, const Table& table) {
  using Sizes = std::vector<std::uint64_t>;
  const auto squeezed = [](Sizes sizes) {
    std::erase(sizes, 1);
    return sizes;
  };
  return squeezed(array.shape()) == squeezed({table.rows}) ||
         squeezed(array.shape()) == squeezed({table.batch, table.rows / table.batch});
}

Column column_of(const NpyReader& array, std::string_view name, const Table& table) {
  if (!has_a_value_for_each_box(array, table)) {
    refuse("its shape is {}, not [{}] to match the boxes", array.shape_text(), table.rows);
  }
  if (field_named(name) == Field::score || field_named(name) == Field::angle)
    require_numbers(array);
  Column column{.name = std::string(name),
                .numbers = std::vector<double>(table.rows),
                .holds_strings = array.holds_text(),
                .is_float32 = array.fits_float32()};
  Cells texts;
  array.read_items([&](std::size_t row, double value) { column.numbers[row] = value; }, &texts);
  if (texts.empty()) return column;
  for (const double number : std::exchange(column.numbers, {})) {
    column.texts.set(column.texts.size(), texts[static_cast<std::size_t>(number)]);
  }
  return column;
}

Column read_side_file(std::string_view bytes, std::string_view name, const Table& table) {
  if (bytes.starts_with(kNpyMagic)) {
    NpyFile file(bytes);
    Column column = column_of(file.array(), name, table);
    file.finish();
    return column;
  }
  if (bytes.find('\0') != std::string_view::npos) {
    refuse("this is neither text in UTF-8 nor an .npy file");
  }
  if (is_printed_list(bytes)) return column_of(printed_values(bytes), name, table.rows);
  Cells values = lines_of(bytes, table.rows);
  if (values.size() == table.rows + 1 && meaning_of(values[0])) values.erase(values.begin());
  if (values.size() == 1 && table.rows > 1) {
    const std::string line = values[0];
    const auto has = [&](char letter) { return line.find(letter) != std::string::npos; };
    TextTable(line).next(has(';') ? ';' : has(',') ? ',' : ' ', values);
  }
  return column_of(values, name, table.rows);
}

}  // namespace nms::datasets
