// The geometry of rotated boxes, for CPU and GPU code. It is float64, except where
// measures/estimate.hpp asks for float32.
#pragma once

#include <cmath>

#include "algorithms/rule.hpp"

namespace nms {

template <class Real>
struct DirectionIn {
  Real x;
  Real y;
};

using Direction = DirectionIn<double>;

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
template <class Real>
struct alignas(2 * sizeof(Real)) OrientedIn {
  Real x;
  Real y;
  Real half_width;
  Real half_height;
  DirectionIn<Real> axis;

  // Everything must be finite.
  template <class T>
  NMS_HOST_DEVICE static OrientedIn of(const RotatedBox<T>& box, Real half_turn) {
    return {box.cx, box.cy, box.width / 2.0, box.height / 2.0, direction_of(box.angle / half_turn)};
  }

  template <class T>
  NMS_HOST_DEVICE static OrientedIn of(const Box<T>& box) {
    const Box<Real> half{box.x1 / 2.0, box.y1 / 2.0, box.x2 / 2.0, box.y2 / 2.0};
    return {half.x1 + half.x2, half.y1 + half.y2, half.x2 - half.x1, half.y2 - half.y1, {1, 0}};
  }

  NMS_HOST_DEVICE bool is_empty() const { return !(half_width > 0 && half_height > 0); }

  NMS_HOST_DEVICE Real area() const { return rounded_product(4 * half_width, half_height); }

  // Half the sides of the axis-aligned box around it.
  NMS_HOST_DEVICE DirectionIn<Real> extent() const {
    return {half_width * std::fabs(axis.x) + half_height * std::fabs(axis.y),
            half_width * std::fabs(axis.y) + half_height * std::fabs(axis.x)};
  }

  template <class T>
  NMS_HOST_DEVICE Box<T> axis_aligned() const {
    const DirectionIn<Real> reach = extent();
    return {static_cast<T>(x - reach.x), static_cast<T>(y - reach.y), static_cast<T>(x + reach.x),
            static_cast<T>(y + reach.y)};
  }

  // This box in the frame in which that one is axis-aligned and centred.
  NMS_HOST_DEVICE OrientedIn seen_from(const OrientedIn& frame) const {
    const auto in_frame = [&](Real along_x, Real along_y) -> DirectionIn<Real> {
      return {rounded_product(along_x, frame.axis.x) + rounded_product(along_y, frame.axis.y),
              rounded_product(along_y, frame.axis.x) - rounded_product(along_x, frame.axis.y)};
    };
    const DirectionIn<Real> centre = in_frame(x - frame.x, y - frame.y);
    return {centre.x, centre.y, half_width, half_height, in_frame(axis.x, axis.y)};
  }

  // Whether a side of the axis-aligned, centred `frame` separates the two.
  NMS_HOST_DEVICE bool lies_beside(const OrientedIn& frame) const {
    const DirectionIn<Real> reach = extent();
    return std::fabs(x) >= reach.x + frame.half_width ||
           std::fabs(y) >= reach.y + frame.half_height;
  }

  // Whether it lies in the axis-aligned, centred `frame` and touches none of its sides.
  NMS_HOST_DEVICE bool lies_inside(const OrientedIn& frame) const {
    const DirectionIn<Real> reach = extent();
    return std::fabs(x) + reach.x < frame.half_width && std::fabs(y) + reach.y < frame.half_height;
  }
};

using Oriented = OrientedIn<double>;

// A search box that holds the point (x, y) and that reach around it, despite rounding to T. If two
// such regions meet, the pair test finds an intersection: the boxes are never so large that their
// areas overflow, nor so thin that the intersection underflows. A NaN reach counts as infinite.
template <class T>
NMS_HOST_DEVICE inline Box<T> box_around(double x, double y, Direction reach) {
  const auto farthest = power_of_two<double>(Scalar<T>::kExponentBias / 2 - 1);
  const auto thinnest = power_of_two<double>(1 - Scalar<T>::kExponentBias / 2);
  const auto high_edge = [&](double centre, double offset) {
    const double slack = (std::fabs(centre) + offset) * (4 * Scalar<T>::kEpsilon) + thinnest;
    return static_cast<T>(greater(lesser(centre + offset + slack, farthest), -farthest / 2));
  };
  return {-high_edge(-x, reach.x), -high_edge(-y, reach.y), high_edge(x, reach.x),
          high_edge(y, reach.y)};
}

template <class Real>
NMS_HOST_DEVICE inline Box<Real> corners_of(const OrientedIn<Real>& box) {
  return box.template axis_aligned<Real>();
}

// With a bound on the intersection of two figures, from their bounding boxes and areas. The margins
// cover the rounding of the boxes and of the true intersection.
NMS_HOST_DEVICE inline Areas<double> greatest_areas(const Box<double>& a, double area_a,
                                                    const Box<double>& b, double area_b) {
  const auto shared = [](double low, double high) {
    return greater(high - low, 0.0) + 1e-9 * (std::fabs(low) + std::fabs(high));
  };
  const double smaller = lesser(area_a, area_b);
  const double intersection = lesser(shared(greater(a.x1, b.x1), lesser(a.x2, b.x2)) *
                                         shared(greater(a.y1, b.y1), lesser(a.y2, b.y2)),
                                     smaller) *
                              (1 + 1e-6);
  return {intersection, (area_a + area_b) - intersection, smaller};
}

// The mean of y, held within [-limit, limit], as it runs evenly between two values.
template <class Real>
NMS_HOST_DEVICE inline Real clamped_mean(Real from, Real to, Real limit) {
  const Real low = lesser(from, to);
  const Real high = greater(from, to);
  if (low >= limit || high <= -limit || low == high) return lesser(greater(low, -limit), limit);
  const Real inner_low = greater(low, -limit);
  const Real inner_high = lesser(high, limit);
  return (limit * ((high - inner_high) - (inner_low - low)) +
          (inner_high - inner_low) * (inner_high + inner_low) / 2) /
         (high - low);
}

// The signed area under a side, counting only what lies within the axis-aligned, centred `frame`.
template <class Real>
NMS_HOST_DEVICE inline Real area_under(DirectionIn<Real> from, DirectionIn<Real> to,
                                       const OrientedIn<Real>& frame) {
  const Real start = lesser(greater(from.x, -frame.half_width), frame.half_width);
  const Real end = lesser(greater(to.x, -frame.half_width), frame.half_width);
  if (start == end) return 0;
  const auto height_at = [&](Real x) {
    return from.y + (x - from.x) / (to.x - from.x) * (to.y - from.y);
  };
  return (end - start) * clamped_mean(height_at(start), height_at(end), frame.half_height);
}

// The part of a box within the axis-aligned, centred `frame`, as a sum over the box's four sides by
// Green's theorem. It lists no crossing points and orders none, and is continuous, so parallel,
// shared and touching sides need no special case.
template <class Real>
NMS_HOST_DEVICE inline Real area_within(const OrientedIn<Real>& box,
                                        const OrientedIn<Real>& frame) {
  const auto corner = [&](Real along, Real across) -> DirectionIn<Real> {
    along *= box.half_width;
    across *= box.half_height;
    return {box.x + along * box.axis.x - across * box.axis.y,
            box.y + along * box.axis.y + across * box.axis.x};
  };
  return area_under(corner(-1, 1), corner(1, 1), frame) +
         area_under(corner(1, 1), corner(1, -1), frame) +
         area_under(corner(1, -1), corner(-1, -1), frame) +
         area_under(corner(-1, -1), corner(-1, 1), frame);
}

template <class Real>
NMS_HOST_DEVICE inline Real intersection_of(const OrientedIn<Real>& a, const OrientedIn<Real>& b) {
  const OrientedIn<Real> seen = b.seen_from(a);
  const OrientedIn<Real> reverse = a.seen_from(b);
  if (a.is_empty() || b.is_empty() || seen.lies_beside(a) || reverse.lies_beside(b)) return 0;
  // The sum would miss a nested box's area by a rounding, and its IoS would not be 1.
  if (seen.lies_inside(a)) return b.area();
  if (reverse.lies_inside(b)) return a.area();
  // The thinner box is the frame. In any other, rounding could move a sliver's corners by more than
  // its width, and its IoS would be noise.
  const bool swaps = lesser(b.half_width, b.half_height) < lesser(a.half_width, a.half_height);
  return area_within(OrientedIn<Real>(swaps ? reverse : seen), OrientedIn<Real>(swaps ? b : a));
}

template <class T, class Real>
NMS_HOST_DEVICE inline Areas<Real> pair_areas(const TypedRule<T>& /*rule*/,
                                              const OrientedIn<Real>& a,
                                              const OrientedIn<Real>& b) {
  const Real sum = intersection_of(a, b);
  if (!(sum > 0)) return {0, 1, 1};  // Every ratio is then 0, also for a box without area.
  const Real smaller = lesser(a.area(), b.area());
  // Equal boxes overlap fully, though their axis is a unit vector only up to rounding.
  const Real intersection = sum < smaller * (1 - 8 * Scalar<Real>::kEpsilon) ? sum : smaller;
  return {intersection, (a.area() + b.area()) - intersection, smaller};
}

// A bound on the error of intersection_of() in float32. Each corner is off by a few epsilon of its
// distance from a's centre, and the sides that count are no longer than the smaller box's. The
// factor is over twice the worst that tests/unit/estimates.cpp finds.
NMS_HOST_DEVICE inline float intersection_error(const OrientedIn<float>& a,
                                                const OrientedIn<float>& b) {
  const float one = a.half_width + a.half_height;
  const float other = b.half_width + b.half_height;
  return 12 * Scalar<float>::kEpsilon *
         (std::fabs(b.x - a.x) + std::fabs(b.y - a.y) + one + other) * lesser(one, other);
}

}  // namespace nms
