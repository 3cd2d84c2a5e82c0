#include "datasets/columns/boxes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "algorithms/pair_test.hpp"
#include "datasets/columns/box_columns.hpp"
#include "datasets/columns/precision.hpp"
#include "datasets/columns/unused_columns.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

struct Rows {
  BoxColumns boxes{};
  Reals scores{};
  Reals angles{};
  Ids classes{};
  Ids images{};
};

// On a map or a PDF page y points up, so the top has the greater y.
void put_bottom_first_if_y_is_up(Roles& roles, BoxColumns& boxes) {
  if (boxes.form != BoxForm::corners || !folded(roles.box[1].word).ends_with("top") ||
      !folded(roles.box[3].word).ends_with("bottom")) {
    return;
  }
  std::ptrdiff_t upward = 0;
  for (std::size_t row = 0; row < boxes.size(); ++row) {
    const double height = boxes.side(row, 1);
    upward += height < 0 ? 1 : height > 0 ? -1 : 0;
  }
  if (upward <= 0) return;
  std::swap(boxes.columns[1], boxes.columns[3]);
  std::swap(roles.box[1], roles.box[3]);
}

// A flipped copy of an ordinary box was flipped on purpose, as in a test.
std::size_t count_flipped_copies(const BoxColumns& boxes) {
  std::set<std::array<double, 4>> ordinary;
  std::vector<std::array<double, 4>> repaired;
  for (std::size_t row = 0; row < boxes.size(); ++row) {
    const auto [x1, y1, x2, y2] = boxes.at<double>(row);
    if (x1 <= x2 && y1 <= y2) {
      ordinary.insert({x1, y1, x2, y2});
    } else if (!std::isnan(x1 + y1 + x2 + y2)) {
      const Box<double> box = with_ordered_corners<double>({x1, y1, x2, y2});
      repaired.push_back({box.x1, box.y1, box.x2, box.y2});
    }
  }
  return std::ranges::count_if(repaired, [&](const auto& box) { return ordinary.contains(box); });
}

// Sizes that are read as corners give flipped boxes, which overlap nothing.
void require_few_flipped(const Roles& roles, const BoxColumns& boxes) {
  std::size_t flipped = 0;
  std::size_t sized = 0;  // Rows of zeros only pad an export.
  bool may_be_sizes = boxes.form == BoxForm::corners;
  for (std::size_t row = 0; row < boxes.size(); ++row) {
    flipped += boxes.side(row, 0) < 0 || boxes.side(row, 1) < 0 ? 1 : 0;
    sized += boxes.side(row, 0) != 0 || boxes.side(row, 1) != 0 ? 1 : 0;
    may_be_sizes &= !(boxes.columns[2].values[row] < 0 || boxes.columns[3].values[row] < 0);
  }
  if (!is_largely(flipped, sized) || (!boxes.rotated && count_flipped_copies(boxes) == flipped))
    return;
  const std::string sizes =
      fmt::format("{} for a corner and a size, {} for a centre and a size, or ",
                  roles.flag_with(roles.box_as(BoxForm::corner_and_size)),
                  roles.flag_with(roles.box_as(BoxForm::centre_and_size)));
  refuse(
      "{} of the {} boxes are flipped, with a width or height below 0; give {}{} to read them as "
      "they stand, and --repair as well to put their corners in order",
      flipped, sized, may_be_sizes ? sizes : "", roles.flag_with(roles.box_as(boxes.form)));
}

// Of N rows, row i gets (N - i) / N.
Reals scores_by_row_order(std::size_t rows) {
  Reals scores{.is_float32 = true};  // Ties rank by row too, so rounding changes nothing.
  for (std::size_t row = 0; row < rows; ++row) {
    scores.values.push_back(static_cast<double>(rows - row) / static_cast<double>(rows));
  }
  return scores;
}

Rows rows_in(const Table& table, const ReadOptions& options, std::vector<std::string>& warnings) {
  Roles roles = roles_in(table, options.column_list(), options.rotated);
  Rows rows{.boxes = {.form = roles.form, .rotated = options.rotated}};
  RealReader reader(table);
  for (std::size_t i = 0; i < 4; ++i) rows.boxes.columns[i] = reader.read(roles.box[i]);
  if (roles.angle) rows.angles = reader.read(*roles.angle);
  if (roles.score && !roles.score->column->source.empty()) reader.finish();  // Another file begins.
  rows.scores = roles.score ? reader.read(*roles.score) : scores_by_row_order(table.rows);
  reader.finish();
  put_bottom_first_if_y_is_up(roles, rows.boxes);
  if (!roles.box_is_given && !options.expects_flipped) require_few_flipped(roles, rows.boxes);

  rows.classes = ids_in(table, roles.classes, warnings);
  rows.images = ids_in(table, roles.images, warnings);
  require_harmless(table, roles, rows.classes, rows.images, warnings);
  if (rows.classes.names.empty()) rows.classes.names = class_names_in(table, roles, rows.classes);
  if (!roles.score && table.rows > 0) {
    warnings.emplace_back("it has no scores, so earlier rows rank higher");
  }
  if (options.rotated && roles.form == BoxForm::corner_and_size) {
    warnings.emplace_back(
        "took x,y for the top left corner before the turn; if they are the centre, write cx,cy");
  }
  return rows;
}

template <class T>
LoadedAs<T> in_type(Rows rows, std::vector<std::string> warnings) {
  LoadedAs<T> loaded{
      {.classes = std::move(rows.classes.numbers), .images = std::move(rows.images.numbers)},
      std::move(warnings),
      {std::move(rows.classes.names), std::move(rows.images.names)}};
  BoxSet<T>& set = loaded.set;
  set.boxes.reserve(rows.boxes.size());
  set.scores.reserve(rows.boxes.size());
  for (std::size_t row = 0; row < rows.boxes.size(); ++row) {
    set.boxes.push_back(rows.boxes.at<T>(row));
    set.scores.push_back(rows.scores.at<T>(row));
    if (rows.boxes.rotated) set.angles.push_back(rows.angles.at<T>(row));
  }
  return loaded;
}

}  // namespace

AnyLoaded boxes_in(Table table, const ReadOptions& options, std::optional<Precision> precision) {
  std::vector<std::string> warnings = std::move(table.warnings);
  Rows rows = table.rows > 0 || table.has_header ? rows_in(table, options, warnings) : Rows();
  table = {};  // A large file's cells take more memory than its boxes.
  const auto loss =
      precision == Precision::f64 ? std::nullopt : loss_in_float32(rows.boxes, rows.scores);
  if (precision ? precision == Precision::f64 : loss.has_value()) {
    return in_type<double>(std::move(rows), std::move(warnings));
  }
  if (loss) warnings.push_back(*loss);
  return in_type<float>(std::move(rows), std::move(warnings));
}

}  // namespace nms::datasets
