// The geometry of rotated boxes, for CPU and GPU code. It is float64 throughout.
#pragma once

#include <cmath>

#include "algorithms/rule.hpp"

namespace nms {

struct Direction {
  double x;
  double y;
};

// Exact at each quarter turn, so that such a box is exactly an axis-aligned one.
NMS_HOST_DEVICE inline Direction direction_of(double half_turns) {
  constexpr double kPi = 3.14159265358979323846;
  const double within_turn = fmod(half_turns, 2.0);
  const double quarters = rint(2 * within_turn);
  const double rest = kPi * (within_turn - quarters / 2);
  Direction direction{cos(rest), sin(rest)};
  for (int turn = static_cast<int>(quarters) & 3; turn > 0; --turn) {
    direction = {-direction.y, direction.x};
  }
  return direction;
}

// A rotated box with its sine and cosine worked out. With y down, a positive angle turns the
// width's axis clockwise.
struct alignas(16) Oriented {
  double x;
  double y;
  double half_width;
  double half_height;
  Direction axis;

  // Everything must be finite.
  template <class T>
  NMS_HOST_DEVICE static Oriented of(const RotatedBox<T>& box, double half_turn) {
    return {box.cx, box.cy, box.width / 2.0, box.height / 2.0, direction_of(box.angle / half_turn)};
  }

  template <class T>
  NMS_HOST_DEVICE static Oriented of(const Box<T>& box) {
    const Box<double> half{box.x1 / 2.0, box.y1 / 2.0, box.x2 / 2.0, box.y2 / 2.0};
    return {half.x1 + half.x2, half.y1 + half.y2, half.x2 - half.x1, half.y2 - half.y1, {1, 0}};
  }

  NMS_HOST_DEVICE bool is_empty() const { return !(half_width > 0 && half_height > 0); }

  NMS_HOST_DEVICE double area() const { return rounded_product(4 * half_width, half_height); }

  // Half the sides of the axis-aligned box around it.
  NMS_HOST_DEVICE Direction extent() const {
    return {half_width * fabs(axis.x) + half_height * fabs(axis.y),
            half_width * fabs(axis.y) + half_height * fabs(axis.x)};
  }

  template <class T>
  NMS_HOST_DEVICE Box<T> axis_aligned() const {
    const Direction reach = extent();
    return {static_cast<T>(x - reach.x), static_cast<T>(y - reach.y), static_cast<T>(x + reach.x),
            static_cast<T>(y + reach.y)};
  }

  // This box in the frame in which that one is axis-aligned and centred.
  NMS_HOST_DEVICE Oriented seen_from(const Oriented& frame) const {
    const auto in_frame = [&](double along_x, double along_y) -> Direction {
      return {rounded_product(along_x, frame.axis.x) + rounded_product(along_y, frame.axis.y),
              rounded_product(along_y, frame.axis.x) - rounded_product(along_x, frame.axis.y)};
    };
    const Direction centre = in_frame(x - frame.x, y - frame.y);
    return {centre.x, centre.y, half_width, half_height, in_frame(axis.x, axis.y)};
  }

  // Whether a side of the axis-aligned, centred `frame` separates the two.
  NMS_HOST_DEVICE bool lies_beside(const Oriented& frame) const {
    const Direction reach = extent();
    return fabs(x) >= reach.x + frame.half_width || fabs(y) >= reach.y + frame.half_height;
  }

  // Whether it lies in the axis-aligned, centred `frame` and touches none of its sides.
  NMS_HOST_DEVICE bool lies_inside(const Oriented& frame) const {
    const Direction reach = extent();
    return fabs(x) + reach.x < frame.half_width && fabs(y) + reach.y < frame.half_height;
  }
};

// A search box that holds the point (x, y) and that reach around it, despite rounding to T. If two
// such regions meet, the pair test finds an intersection: the boxes are never so large that their
// areas overflow, nor so thin that the intersection underflows. A NaN reach counts as infinite.
template <class T>
NMS_HOST_DEVICE inline Box<T> box_around(double x, double y, Direction reach) {
  const auto farthest = power_of_two<double>(Scalar<T>::kExponentBias / 2 - 1);
  const auto thinnest = power_of_two<double>(1 - Scalar<T>::kExponentBias / 2);
  const auto high_edge = [&](double centre, double offset) {
    const double slack = (fabs(centre) + offset) * (4 * Scalar<T>::kEpsilon) + thinnest;
    return static_cast<T>(greater(lesser(centre + offset + slack, farthest), -farthest / 2));
  };
  return {-high_edge(-x, reach.x), -high_edge(-y, reach.y), high_edge(x, reach.x),
          high_edge(y, reach.y)};
}

NMS_HOST_DEVICE inline Box<double> corners_of(const Oriented& box) {
  return box.axis_aligned<double>();
}

// The mean of y, held within [-limit, limit], as it runs evenly between two values.
NMS_HOST_DEVICE inline double clamped_mean(double from, double to, double limit) {
  const double low = lesser(from, to);
  const double high = greater(from, to);
  if (low >= limit || high <= -limit || low == high) return lesser(greater(low, -limit), limit);
  const double inner_low = greater(low, -limit);
  const double inner_high = lesser(high, limit);
  return (limit * ((high - inner_high) - (inner_low - low)) +
          (inner_high - inner_low) * (inner_high + inner_low) / 2) /
         (high - low);
}

// The signed area under a side, counting only what lies within the axis-aligned, centred `frame`.
NMS_HOST_DEVICE inline double area_under(Direction from, Direction to, const Oriented& frame) {
  const double start = lesser(greater(from.x, -frame.half_width), frame.half_width);
  const double end = lesser(greater(to.x, -frame.half_width), frame.half_width);
  if (start == end) return 0;
  const auto height_at = [&](double x) {
    return from.y + (x - from.x) / (to.x - from.x) * (to.y - from.y);
  };
  return (end - start) * clamped_mean(height_at(start), height_at(end), frame.half_height);
}

// The intersection is a sum over b's four sides, by Green's theorem. It lists no crossing points
// and orders none, and is continuous, so parallel, shared and touching sides need no special case.
NMS_HOST_DEVICE inline double intersection_of(const Oriented& a, const Oriented& b) {
  const Oriented seen = b.seen_from(a);
  const Oriented reverse = a.seen_from(b);
  if (a.is_empty() || b.is_empty() || seen.lies_beside(a) || reverse.lies_beside(b)) return 0;
  // The sum would miss a nested box's area by a rounding, and its IoS would not be 1.
  if (seen.lies_inside(a)) return b.area();
  if (reverse.lies_inside(b)) return a.area();
  const auto corner = [&](double along, double across) -> Direction {
    along *= seen.half_width;
    across *= seen.half_height;
    return {seen.x + along * seen.axis.x - across * seen.axis.y,
            seen.y + along * seen.axis.y + across * seen.axis.x};
  };
  return area_under(corner(-1, 1), corner(1, 1), a) + area_under(corner(1, 1), corner(1, -1), a) +
         area_under(corner(1, -1), corner(-1, -1), a) +
         area_under(corner(-1, -1), corner(-1, 1), a);
}

template <class T>
NMS_HOST_DEVICE inline Areas<double> pair_areas(const TypedRule<T>& /*rule*/, const Oriented& a,
                                                const Oriented& b) {
  const double sum = intersection_of(a, b);
  if (!(sum > 0)) return {0, 1, 1};  // Every ratio is then 0, also for a box without area.
  const double smaller = lesser(a.area(), b.area());
  // Equal boxes overlap fully, though their axis is a unit vector only up to rounding.
  const double intersection = sum < smaller * (1 - 8 * Scalar<double>::kEpsilon) ? sum : smaller;
  return {intersection, (a.area() + b.area()) - intersection, smaller};
}

}  // namespace nms
