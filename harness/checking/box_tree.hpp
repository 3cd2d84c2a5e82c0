// A bounding-volume tree that finds boxes by plain intersection. It compares coordinates and
// never rounds, and has nothing in common with the tuned methods' grid.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "algorithms/box.hpp"

namespace nms::harness {

template <class T>
class BoxTree {
 public:
  struct Item {
    Box<T> box;
    std::int32_t row;
  };

  explicit BoxTree(std::vector<Item> items) : items_(std::move(items)), bounds_(items_.size()) {
    build(0, items_.size());
  }

  // The row of any item that intersects `box` and that `accepts` agrees to.
  template <class Accepts>
  std::optional<std::int32_t> find(const Box<T>& box, const Accepts& accepts) const {
    return find(0, items_.size(), box, accepts);
  }

 private:
  static bool intersect(const Box<T>& a, const Box<T>& b) {
    return a.x1 <= b.x2 && b.x1 <= a.x2 && a.y1 <= b.y2 && b.y1 <= a.y2;
  }

  // The middle item of a range is its node, and holds the bounds of the whole range.
  void build(std::size_t begin, std::size_t end) {
    if (begin == end) return;
    Box<T> all = items_[begin].box;
    T last_x1 = all.x1;
    T last_y1 = all.y1;
    for (const auto& [box, row] : std::span(items_).subspan(begin, end - begin)) {
      all = {std::min(all.x1, box.x1), std::min(all.y1, box.y1), std::max(all.x2, box.x2),
             std::max(all.y2, box.y2)};
      last_x1 = std::max(last_x1, box.x1);
      last_y1 = std::max(last_y1, box.y1);
    }
    const auto corner = last_x1 - all.x1 > last_y1 - all.y1 ? &Box<T>::x1 : &Box<T>::y1;
    const std::size_t middle = (begin + end) / 2;
    std::nth_element(items_.data() + begin, items_.data() + middle, items_.data() + end,
                     [=](const Item& a, const Item& b) { return a.box.*corner < b.box.*corner; });
    bounds_[middle] = all;
    build(begin, middle);
    build(middle + 1, end);
  }

  template <class Accepts>
  std::optional<std::int32_t> find(std::size_t begin, std::size_t end, const Box<T>& box,
                                   const Accepts& accepts) const {
    const std::size_t middle = (begin + end) / 2;
    if (begin == end || !intersect(bounds_[middle], box)) return std::nullopt;
    const Item& item = items_[middle];
    if (intersect(item.box, box) && accepts(item)) return item.row;
    if (const auto row = find(begin, middle, box, accepts)) return row;
    return find(middle + 1, end, box, accepts);
  }

  std::vector<Item> items_;
  std::vector<Box<T>> bounds_;
};

}  // namespace nms::harness
