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
  OnnxIndex(const TestCase& test_case, bool is_multi_label) : input_(test_case.set.view()) {
    std::map<std::int32_t, Rows> by_image;
    for (std::int32_t row = 0; row < input_.count; ++row)
      by_image[input_.image_of(row)].push_back(row);
    for (auto& [image, rows] : by_image) images_.push_back(std::move(rows));
    const std::vector<std::int32_t>& classes = test_case.set.classes;
    if (is_multi_label && !classes.empty()) rows_per_box_ = std::ranges::max(classes) + 1;
  }

  // Where each box has one row, it has one class, so the triple's class adds nothing.
  std::optional<std::int32_t> row_of(const std::int32_t* triple) const {
    const std::int64_t image = triple[0];
    const std::int64_t label = triple[1];
    if (image < 0 || image >= std::ssize(images_) || label < 0 || triple[2] < 0)
      return std::nullopt;
    if (rows_per_box_ > 1 ? label >= rows_per_box_ : label > 0 && input_.classes == nullptr) {
      return std::nullopt;
    }
    const std::int64_t place = triple[2] * rows_per_box_ + (rows_per_box_ > 1 ? label : 0);
    return place < std::ssize(images_[image]) ? std::optional(images_[image][place]) : std::nullopt;
  }

 private:
  BoxInput<double> input_;
  std::vector<Rows> images_;
  std::int64_t rows_per_box_ = 1;
};

// [[0, 1, 2]] may be three rows or one kept box. A list of rows has no repeats.
bool is_one_triple(const Rows& triple, const TestCase& test_case, const OnnxIndex& index) {
  if (std::set(triple.begin(), triple.end()).size() < triple.size()) return true;
  const std::optional<std::int32_t> row = index.row_of(triple.data());
  if (row && !test_case.set.classes.empty() && test_case.set.classes[*row] == triple[1]) {
    datasets::refuse(
        "--keep: [[{0}]] may be three rows or ONNX's answer for one box; give --keep {0} or --keep "
        "{1}",
        fmt::join(triple, ","), *row);
  }
  return false;
}

// The answer gives every box the class 0, its own class, or that class's place among the set's.
// Only where the classes are names may it number them in its own way.
void require_classes_of(const Rows& rows, const Rows& labels, const TestCase& test_case,
                        bool has_class_names) {
  if (test_case.set.classes.empty() || std::ranges::max(labels) == 0) return;
  Rows classes = test_case.set.classes;
  std::ranges::sort(classes);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  std::map<std::int32_t, std::int32_t> class_of_label;
  std::map<std::int32_t, std::int32_t> label_of_class;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::int32_t own = test_case.set.classes[rows[i]];
    const bool is_plausible = has_class_names || labels[i] == own ||
                              (labels[i] < std::ssize(classes) && classes[labels[i]] == own);
    if (!is_plausible || class_of_label.try_emplace(labels[i], own).first->second != own ||
        label_of_class.try_emplace(own, labels[i]).first->second != labels[i]) {
      datasets::refuse(
          "--keep: entry {} puts row {} in the class {}, which does not match the set's classes", i,
          rows[i], labels[i]);
    }
  }
}

}  // namespace

Rows rows_meant_by(const datasets::RowList& list, const TestCase& test_case,
                   const datasets::Names& names, bool is_multi_label) {
  if (!list.is_in_triples || list.rows.empty()) return list.rows;
  const OnnxIndex index(test_case, is_multi_label);
  if (list.rows.size() == 3 && !is_one_triple(list.rows, test_case, index)) return list.rows;

  const Rows ranked = ranked_rows(test_case);
  const Rows ranks = ranks_by_row(test_case, ranked);
  Rows rows;
  Rows labels;
  bool is_each_class_in_order = true;
  for (std::size_t first = 0; first < list.rows.size(); first += 3) {
    const std::int32_t* triple = &list.rows[first];
    const std::optional<std::int32_t> row = index.row_of(triple);
    if (!row) {
      datasets::refuse(
          "--keep has three columns, as ONNX's (image, class, box) does, but the set has no box "
          "({}); for another table give only its row numbers",
          fmt::join(triple, triple + 3, ", "));
    }
    if (first > 0 && std::equal(triple, triple + 2, triple - 3)) {
      is_each_class_in_order &= ranks[rows.back()] < ranks[*row];
    }
    rows.push_back(*row);
    labels.push_back(triple[1]);
  }
  require_classes_of(rows, labels, test_case, !names.classes.empty());
  // ONNX lists class by class, where the contract ranks all the classes of an image together.
  if (is_each_class_in_order) sort_by_rank(ranked, rows);
  return rows;
}

}  // namespace nms::harness
