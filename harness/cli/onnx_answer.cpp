#include "harness/cli/onnx_answer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "datasets/input_error.hpp"

namespace nms::harness {
namespace {

// Finds a row by ONNX's numbers, which count images in ascending order and boxes within an image.
class OnnxIndex {
 public:
  OnnxIndex(const Question& question, bool is_multi_label) : input_(question.set.view()) {
    std::map<std::int32_t, Rows> by_image;
    for (std::int32_t row = 0; row < input_.count; ++row)
      by_image[input_.image_of(row)].push_back(row);
    for (auto& [image, rows] : by_image) images_.push_back(std::move(rows));
    const std::vector<std::int32_t>& classes = question.set.classes;
    if (is_multi_label && !classes.empty()) rows_per_box_ = std::ranges::max(classes) + 1;
  }

  // Where each box has one row, it has one class, so the three's class adds nothing.
  std::optional<std::int32_t> row_of(const std::int32_t* three) const {
    const std::int64_t image = three[0];
    const std::int64_t label = three[1];
    if (image < 0 || image >= std::ssize(images_) || label < 0 || three[2] < 0) return std::nullopt;
    if (rows_per_box_ > 1 ? label >= rows_per_box_ : label > 0 && input_.classes == nullptr) {
      return std::nullopt;
    }
    const std::int64_t place = three[2] * rows_per_box_ + (rows_per_box_ > 1 ? label : 0);
    return place < std::ssize(images_[image]) ? std::optional(images_[image][place]) : std::nullopt;
  }

 private:
  BoxInput<double> input_;
  std::vector<Rows> images_;
  std::int64_t rows_per_box_ = 1;
};

// [[0, 1, 2]] may be three rows or one kept box. A list of rows has no repeats.
bool is_one_three(const Rows& three, const Question& question, const OnnxIndex& index) {
  if (std::set(three.begin(), three.end()).size() < three.size()) return true;
  const std::optional<std::int32_t> row = index.row_of(three.data());
  if (row && !question.set.classes.empty() && question.set.classes[*row] == three[1]) {
    datasets::refuse(
        "--keep: [[{0}]] may be three rows or ONNX's answer for one box; give --keep {0} or --keep "
        "{1}",
        fmt::join(three, ","), *row);
  }
  return false;
}

}  // namespace

Rows rows_meant_by(const datasets::RowList& list, const Question& question, bool is_multi_label) {
  if (!list.is_in_threes) return list.rows;
  const OnnxIndex index(question, is_multi_label);
  if (list.rows.size() == 3 && !is_one_three(list.rows, question, index)) return list.rows;

  const Rows ranked = ranked_rows(question);
  const Rows ranks = ranks_by_row(question, ranked);
  Rows rows;
  bool is_each_class_in_order = true;
  for (std::size_t first = 0; first < list.rows.size(); first += 3) {
    const std::int32_t* three = &list.rows[first];
    const std::optional<std::int32_t> row = index.row_of(three);
    if (!row) {
      datasets::refuse(
          "--keep has three columns, as ONNX's (image, class, box) does, but the set has no box "
          "({}); for another table give only its row numbers",
          fmt::join(three, three + 3, ", "));
    }
    if (first > 0 && std::equal(three, three + 2, three - 3)) {
      is_each_class_in_order &= ranks[rows.back()] < ranks[*row];
    }
    rows.push_back(*row);
  }
  // ONNX lists class by class, where the contract ranks all the classes of an image together.
  if (is_each_class_in_order) sort_by_rank(ranked, rows);
  return rows;
}

}  // namespace nms::harness
