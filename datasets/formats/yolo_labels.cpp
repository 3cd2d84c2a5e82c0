#include "datasets/formats/yolo_labels.hpp"

#include <array>

#include "datasets/columns/boxes.hpp"
#include "datasets/columns/cell_values.hpp"
#include "datasets/formats/file_bytes.hpp"
#include "datasets/formats/folder.hpp"
#include "datasets/formats/text_table.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

// The two columns after the box show a line that is no plain label.
constexpr const char* kLabelColumns = "class,cx,cy,w,h,_,_,...";

// A polygon cannot be told from a box with keypoints, so neither is taken for a box.
void require_label(const Table& table, std::size_t row) {
  constexpr double kOvershoot = 0.01;  // Labelling tools round, and let a box cross the border.
  constexpr std::array kNames = {"class", "cx", "cy", "w", "h"};
  const auto cell = [&](std::size_t column) { return table.listed.at(column).texts[row]; };
  const auto fail = [&](std::string_view fault) {
    refuse("{} {}", table.place_of(table.listed[0], row), fault);
  };
  if (!cell(6).empty()) {
    fail("has more than class cx cy w h; turn polygons, oriented boxes and keypoints into boxes");
  }
  if (!cell(5).empty()) fail("has a sixth value, as a prediction does; a label is class cx cy w h");
  if (as_id(parse_number(cell(0)).value_or(-1)).value_or(-1) < 0)
    fail(fmt::format("has the class {}, which is not a whole number from 0", excerpt(cell(0))));
  for (std::size_t i = 1; i < kNames.size(); ++i) {
    if (cell(i).empty()) fail(fmt::format("lacks {}; a label is class cx cy w h", kNames[i]));
    const double value = parse_number(cell(i)).value_or(NAN);
    if (value >= (i < 3 ? -kOvershoot : 0) && value <= 1 + kOvershoot) continue;
    fail(fmt::format("has {} for {}; labels are shares of the image's size, from 0 to 1",
                     excerpt(cell(i)), kNames[i]));
  }
}

Cells class_names_beside_labels(const std::filesystem::path& file) {
  Cells names;
  if (std::error_code absent; !std::filesystem::is_regular_file(file, absent)) return names;
  const FileBytes bytes(file);
  TextTable lines(bytes.view());
  for (Cells line; lines.next('\n', line);) names.push_back(line[0]);
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

}  // namespace

YoloLabels read_yolo_labels(const std::filesystem::path& folder) {
  const ReadOptions options{.columns = kLabelColumns};
  Table table = read_folder(folder, options.column_list());
  if (table.rows == 0) refuse("it has nothing to score: every label file is empty");
  for (std::size_t row = 0; row < table.rows; ++row) require_label(table, row);
  auto loaded = std::get<LoadedAs<double>>(boxes_in(std::move(table), options, Precision::f64));
  return {std::move(loaded.set),
          {class_names_beside_labels(folder / "classes.txt"), std::move(loaded.names.images)}};
}

}  // namespace nms::datasets
