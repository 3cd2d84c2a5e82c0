// The geometry of the neighbour search, for CPU and GPU code.
//
// A box is stored under its level, floor(log2) of its longer side (see Levelling), and the cell of
// its centre in that level's grid. A conflict bounds both the ratio of the sides and the distance
// of the centres, so a search reads a few cells of a few levels. docs/algorithms.md derives the
// bounds and their margins. Inert boxes (PairTest::is_inert) must stay out.
#pragma once

#include <cstdint>
#include <utility>

#include "algorithms/pair_test.hpp"

namespace nms {

// Empty when first > last.
struct Interval {
  std::int32_t first;
  std::int32_t last;

  NMS_HOST_DEVICE std::int32_t size() const { return last - first + 1; }
};

inline constexpr std::int32_t kBeyondLevels = 4096;

struct Cell {
  std::int32_t level;
  std::int32_t x;
  std::int32_t y;
};

struct Window {
  Interval x;
  Interval y;
};

// How an input's boxes get their levels. Any values give the same conflicts.
struct Levelling {
  // A smaller box is stored at this level, so every search whose levels end below goes on to here.
  std::int32_t lowest = -kBeyondLevels;
  // A height counts 2^skew times, and cells are that many times lower.
  std::int32_t skew = 0;
};

template <class T, bool kPlain = false>
class SpatialGrid {
 public:
  // Where the boxes that may conflict with one box lie.
  struct Reach {
    struct Axis {
      T centre;
      T side;
      T longest_other_side;
    };
    Axis x;
    Axis y;
    T distance_per_side;
    Interval levels;
  };

  // Cells are 2^column_shift times as high as they are wide, for a shift from 0 to 4.
  explicit SpatialGrid(const PairTest<T, kPlain>& pair, std::int32_t column_shift = 0)
      : pair_(pair),
        least_iou_(greater(pair.threshold - kMargin, T{0})),
        side_ratio_(1 / least_iou_),
        distance_per_side_((1 - least_iou_) / (2 * (1 + least_iou_))),
        cell_shift_(greater(exponent_of(8 * distance_per_side_), kSmallestCellShift)),
        columns_per_row_(power_of_two<T>(column_shift)) {}

  NMS_HOST_DEVICE static T centre(T low, T high) { return low * T{0.5} + high * T{0.5}; }

  // The skew at which this box's two sides count alike.
  NMS_HOST_DEVICE std::int32_t skew_of(const Box<T>& box) const {
    return exponent_of(width_of(box)) - exponent_of(height_of(box));
  }

  NMS_HOST_DEVICE Cell cell_of(const Box<T>& box, Levelling levelling = {}) const {
    const std::int32_t skew = levelling.skew;
    const std::int32_t level =
        greater(level_of(width_of(box), height_of(box), skew), levelling.lowest);
    return {level, to_cell(centre(box.x1, box.x2) * (cells_per_unit(level) * columns_per_row_)),
            to_cell(centre(box.y1, box.y2) * cells_per_unit(level - skew))};
  }

  NMS_HOST_DEVICE Reach reach_of(const Box<T>& box, Interval levels_in_use,
                                 std::int32_t skew = 0) const {
    const T width = width_of(box);
    const T height = height_of(box);
    const bool bounded = bounds_its_iou(box);
    const T least_iou = bounded ? least_iou_ : T{0};
    const T side_ratio = bounded ? side_ratio_ : power_of_two<T>(Scalar<T>::kExponentBias + 1);
    return {{centre(box.x1, box.x2), width, width * side_ratio},
            {centre(box.y1, box.y2), height, height * side_ratio},
            bounded ? distance_per_side_ : T{0.5},
            {greater(level_of(width * least_iou, height * least_iou, skew), levels_in_use.first),
             lesser(level_of(width * side_ratio, height * side_ratio, skew), levels_in_use.last)}};
  }

  // The least and the greatest width of a box that may conflict with this one.
  std::pair<T, T> widths_in_reach(const Box<T>& box) const {
    if (!bounds_its_iou(box)) return {0, Scalar<T>::kLargest};
    return {width_of(box) * least_iou_, width_of(box) * side_ratio_};
  }

  NMS_HOST_DEVICE Window window(const Reach& reach, std::int32_t level,
                                std::int32_t skew = 0) const {
    return {cells_around(reach.x.centre, distance(reach, reach.x, level),
                         cells_per_unit(level) * columns_per_row_),
            cells_around(reach.y.centre, distance(reach, reach.y, level - skew),
                         cells_per_unit(level - skew))};
  }

  // A box about the centre, a third as wide at IoU 0.5. The cores of a conflicting pair touch.
  NMS_HOST_DEVICE Box<T> core_of(const Box<T>& box) const {
    const T per_side = (bounds_its_iou(box) ? distance_per_side_ : T{0.5}) * (1 + kMargin);
    const T x = centre(box.x1, box.x2);
    const T y = centre(box.y1, box.y2);
    const T dx = width_of(box) * per_side + rounding_near(x);
    const T dy = height_of(box) * per_side + rounding_near(y);
    return {x - dx, y - dy, x + dx, y + dy};
  }

  // Holds the centre of every box that conflicts with this one, which must not be inert. It is the
  // core, widened by that of the largest such box. At IoU 0.5 that gives the box itself. Inlining
  // lets a SIMD loop compile it for its own instruction set.
  [[gnu::always_inline]] Box<T> centres_in_reach(const Box<T>& box) const {
    const Box<T> core = core_of(box);
    const Reach reach = reach_of(box, {});
    const T per_side = reach.distance_per_side * (1 + kMargin);
    const T dx = reach.x.longest_other_side * per_side;
    const T dy = reach.y.longest_other_side * per_side;
    return {core.x1 - dx, core.y1 - dy, core.x2 + dx, core.y2 + dy};
  }

  // Whether testing all of `boxes` boxes is cheaper than reading the windows. If not, no window
  // is more than `boxes` cells wide or high, because the lowest level has the largest.
  NMS_HOST_DEVICE bool is_wider_than(const Reach& reach, std::int32_t boxes) const {
    if (reach.levels.size() <= 0) return false;
    const std::int32_t level = reach.levels.first;
    const T scale = 2 * cells_per_unit(level);
    const T columns = distance(reach, reach.x, level) * (scale * columns_per_row_) + 2;
    const T rows = distance(reach, reach.y, level) * scale + 2;
    return columns * rows > static_cast<T>(boxes);
  }

 private:
  // The computed IoU is within 32 epsilon of the true one; the rest covers this class's rounding.
  static constexpr T kMargin = 128 * Scalar<T>::kEpsilon;
  static constexpr std::int32_t kSmallestCellShift = -4;
  static constexpr T kFarthestCell = 1 << 29;

  NMS_HOST_DEVICE static std::int32_t level_of(T width, T height, std::int32_t skew) {
    return greater(exponent_of(width), exponent_of(height) + skew);
  }

  // Padding moves every centre alike, so only the sides take it.
  NMS_HOST_DEVICE T width_of(const Box<T>& box) const { return pair_.side(box.x1, box.x2); }
  NMS_HOST_DEVICE T height_of(const Box<T>& box) const { return pair_.side(box.y1, box.y2); }

  // A denormal area has too few digits to bound the true IoU, and so has a flipped side that
  // padding made positive. Only intersection is then certain.
  NMS_HOST_DEVICE bool bounds_its_iou(const Box<T>& box) const {
    const bool is_normal = pair_.area(box) >= Scalar<T>::kSmallestNormal;
    return kPlain ? is_normal : is_normal & (lesser(width_of(box), height_of(box)) >= pair_.pad);
  }

  // Covers the error of two centres near this one, and that of padding.
  NMS_HOST_DEVICE T rounding_near(T centre) const {
    const T size = greater(centre, -centre);
    return (kPlain ? size : size + pair_.pad) * (4 * Scalar<T>::kEpsilon) +
           Scalar<T>::kSmallestNormal;
  }

  // Clamping and truncating keep the order of positions, which is all that a window relies on.
  NMS_HOST_DEVICE static std::int32_t to_cell(T position) {
    return static_cast<std::int32_t>(lesser(greater(position, -kFarthestCell), +kFarthestCell));
  }

  // An end that overflows is drawn back to the last finite position, or the window would be vast.
  NMS_HOST_DEVICE static Interval cells_around(T centre, T distance, T scale) {
    return {to_cell(greater(centre - distance, -Scalar<T>::kLargest) * scale),
            to_cell(lesser(centre + distance, Scalar<T>::kLargest) * scale)};
  }

  NMS_HOST_DEVICE T cells_per_unit(std::int32_t level) const {
    constexpr std::int32_t kBias = Scalar<T>::kExponentBias;
    return power_of_two<T>(lesser(greater(-(level + cell_shift_), 1 - kBias), kBias));
  }

  // IoU > t forces |c_a - c_b| < (w_a + w_b)(1 - t) / (2(1 + t)). The sides are scaled before they
  // are added, so as not to overflow.
  NMS_HOST_DEVICE T distance(const Reach& reach, const typename Reach::Axis& axis,
                             std::int32_t level) const {
    const T per_side = reach.distance_per_side * (1 + kMargin);
    const T other_side = lesser(axis.longest_other_side,
                                power_of_two<T>(lesser(level, +Scalar<T>::kExponentBias) + 1));
    return axis.side * per_side + other_side * per_side + rounding_near(axis.centre);
  }

  PairTest<T, kPlain> pair_;
  T least_iou_;
  T side_ratio_;  // Infinite when least_iou_ is 0.
  T distance_per_side_;
  std::int32_t cell_shift_;  // A level's cells are 2^(level + cell_shift_ - skew) high.
  T columns_per_row_;
};

NMS_HOST_DEVICE inline std::uint32_t mix_bits(std::uint32_t value) {
  value = (value ^ (value >> 16)) * 0x7feb352dU;
  value = (value ^ (value >> 15)) * 0x846ca68bU;
  return value ^ (value >> 16);
}

// Large odd factors keep groups apart. hash_cell() does the mixing.
NMS_HOST_DEVICE inline std::uint32_t hash_group(Group group) {
  return static_cast<std::uint32_t>(group.image) * 0x85ebca6bU +
         static_cast<std::uint32_t>(group.label) * 0xc2b2ae35U;
}

// Cells side by side get consecutive values, so a row of a window is one run of buckets.
NMS_HOST_DEVICE inline std::uint32_t hash_cell(std::uint32_t group_hash, Cell cell) {
  const std::uint32_t row =
      static_cast<std::uint32_t>(cell.level) * 0x9e3779b9U + static_cast<std::uint32_t>(cell.y);
  return mix_bits(group_hash + row) + static_cast<std::uint32_t>(cell.x);
}

}  // namespace nms
