// The four columns of a table's boxes.
#pragma once

#include <array>

#include "algorithms/box.hpp"
#include "datasets/columns/reals.hpp"

namespace nms::datasets {

struct BoxColumns {
  std::array<Reals, 4> columns{};
  BoxForm form = BoxForm::corners;
  bool rotated = false;

  std::size_t size() const { return columns[0].values.size(); }

  // Corners or, if it is rotated, cx, cy, w and h. Each step is rounded to T, as in a detector
  // that works in T.
  template <class T>
  Box<T> at(std::size_t row) const {
    const T x = columns[0].at<T>(row);
    const T y = columns[1].at<T>(row);
    const T w = columns[2].at<T>(row);
    const T h = columns[3].at<T>(row);
    if (form == (rotated ? BoxForm::centre_and_size : BoxForm::corners)) return {x, y, w, h};
    if (form == BoxForm::corners) return {x / 2 + w / 2, y / 2 + h / 2, w - x, h - y};
    if (form == BoxForm::centre_and_size) return {x - w / 2, y - h / 2, x + w / 2, y + h / 2};
    return rotated ? Box<T>{x + w / 2, y + h / 2, w, h} : Box<T>{x, y, x + w, y + h};
  }

  // The width for axis 0 and the height for axis 1. Below 0 if the box is flipped.
  double side(std::size_t row, int axis) const {
    const double start = form == BoxForm::corners ? columns[axis].values[row] : 0;
    return columns[axis + 2].values[row] - start;
  }
};

// A few flipped boxes are ordinary in a raw regression. This many show another reading.
inline bool is_largely(std::size_t count, std::size_t of) {
  return count > 0 && (count == of || (count > 1 && 3 * count >= of));
}

}  // namespace nms::datasets
