// Finds the boxes of a row's image and class that may conflict with it.
#pragma once

#include <cmath>
#include <map>
#include <utility>

#include "harness/checking/box_tree.hpp"
#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

class Neighbours {
 public:
  // Indexes `rows`. A neighbour lies at most `reach` away, which may be infinite.
  Neighbours(const BoxInput<double>& input, const Rows& rows, double reach)
      : input_(input), reach_(reach) {
    std::map<Key, std::vector<BoxTree<double>::Item>> groups;
    for (const std::int32_t row : rows) {
      if (!is_inert(row)) groups[key_of(row)].push_back({extent_of(row), row});
    }
    for (auto& [key, items] : groups) trees_.emplace(key, std::move(items));
  }

  // Calls accepts() on each neighbour, which may include `row` itself, until it returns true.
  template <class Accepts>
  bool any(std::int32_t row, Accepts accepts) const {
    const auto tree = trees_.find(key_of(row));
    if (tree == trees_.end() || is_inert(row)) return false;
    const auto [x1, y1, x2, y2] = extent_of(row);
    const Box<double> around{x1 - reach_, y1 - reach_, x2 + reach_, y2 + reach_};
    return tree->second.find(around, [&](const auto& item) { return accepts(item.row); })
        .has_value();
  }

 private:
  using Key = std::pair<std::int32_t, std::int32_t>;

  // Rows of zeros pad many exports. They all touch each other, but intersect nothing.
  bool is_inert(std::int32_t row) const {
    const Box<double>& box = input_.boxes[row];
    return reach_ == 0 && (box.x1 == box.x2 || box.y1 == box.y2);
  }

  Key key_of(std::int32_t row) const { return {input_.image_of(row), input_.class_of(row)}; }
  Box<double> extent_of(std::int32_t row) const { return with_ordered_corners(input_.boxes[row]); }

  BoxInput<double> input_;
  double reach_;
  std::map<Key, BoxTree<double>> trees_;
};

}  // namespace nms::harness
