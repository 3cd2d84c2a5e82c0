// The SIMD version of EdgeTest, for consecutive samples of one row. It does the same operations in
// the same order, so its results are bit-identical. Compiled once per SIMD target.
#if defined(NMS_EDGE_TEST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NMS_EDGE_TEST_INL
#undef NMS_EDGE_TEST_INL
#else
#define NMS_EDGE_TEST_INL
#endif

#include <hwy/highway.h>

#include "algorithms/edges/edge_test.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::edges::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// x, y and strength are valid only in the lanes set in `found`.
template <class D>
struct EdgeLanes {
  hn::Mask<D> found;
  hn::Vec<D> x, y, strength;
};

// Tests one vector of samples starting at (x, y). None of them may lie in the border.
template <class D, class T>
HWY_INLINE EdgeLanes<D> decide_lanes(D d, const EdgeTest<T>& test, const Planes<T>& planes,
                                     std::int32_t x, std::int32_t y) {
  const std::int64_t index = planes.grid.index_of(x, y);
  const T* centre = planes.magnitude + index;
  const auto magnitude = hn::LoadU(d, centre);
  auto found = hn::Gt(magnitude, hn::Set(d, test.threshold));
  if (hn::AllFalse(d, found)) return {found, magnitude, magnitude, magnitude};

  const auto ix = hn::LoadU(d, planes.ix + index);
  const auto iy = hn::LoadU(d, planes.iy + index);
  const auto size_x = hn::Abs(ix);
  const auto size_y = hn::Abs(iy);
  const auto flat = hn::Set(d, EdgeTest<T>::kFlat);
  found = hn::AndNot(hn::And(hn::Lt(size_x, flat), hn::Lt(size_y, flat)), found);

  // All eight neighbours are loaded, and each lane picks its four.
  const auto horizontal = hn::Ge(size_x, size_y);
  const auto leftward = hn::Lt(ix, hn::Zero(d));
  const auto upward = hn::Lt(iy, hn::Zero(d));
  const auto interpolate = [&](std::int64_t across, hn::Vec<D> slope) HWY_ATTR {
    const T* above = centre - across * planes.grid.width;
    const T* below = centre + across * planes.grid.width;
    const auto beside = [&](const T* at) HWY_ATTR {
      return hn::IfThenElse(leftward, hn::LoadU(d, at - across), hn::LoadU(d, at + across));
    };
    const auto axis_aligned = hn::IfThenElse(upward, hn::LoadU(d, above), hn::LoadU(d, below));
    const auto axis = hn::IfThenElse(horizontal, beside(centre), axis_aligned);
    const auto diagonal = hn::IfThenElse(upward, beside(above), beside(below));
    return hn::Add(hn::Mul(hn::Sub(hn::Set(d, 1), slope), axis), hn::Mul(slope, diagonal));
  };
  const auto slope = hn::Div(hn::IfThenElse(horizontal, size_y, size_x),
                             hn::IfThenElse(horizontal, size_x, size_y));
  const auto ahead = interpolate(test.step, slope);
  const auto behind = interpolate(-test.step, slope);
  found = hn::And(found, hn::And(hn::Ge(magnitude, ahead), hn::Ge(magnitude, behind)));
  found = hn::And(found, hn::Or(hn::Gt(magnitude, ahead), hn::Gt(magnitude, behind)));
  if (hn::AllFalse(d, found)) return {found, magnitude, magnitude, magnitude};

  const auto half = hn::Set(d, 0.5);
  const auto rise = hn::Sub(magnitude, behind);
  const auto fall = hn::Sub(magnitude, ahead);
  const auto half_tilt = hn::Mul(half, hn::Sub(rise, fall));
  const auto shift = hn::Div(half_tilt, hn::Add(rise, fall));
  const auto spacing = hn::Mul(hn::Set(d, static_cast<T>(test.step)),
                               hn::Sqrt(hn::Add(hn::Set(d, 1), hn::Mul(slope, slope))));
  const auto distance = hn::Mul(shift, spacing);
  const auto scale = hn::Div(distance, magnitude);
  const auto columns = hn::Add(hn::Set(d, static_cast<T>(x)), hn::Iota(d, 0));
  const auto edge_x = hn::Add(columns, hn::Mul(scale, ix));
  const auto edge_y = hn::Add(hn::Set(d, static_cast<T>(y)), hn::Mul(scale, iy));
  const auto strength = hn::Add(magnitude, hn::Mul(hn::Mul(half, half_tilt), shift));

  const auto is_within = [&](hn::Vec<D> value, T limit)
                             HWY_ATTR { return hn::Le(hn::Abs(value), hn::Set(d, limit)); };
  constexpr T kLargest = Scalar<T>::kLargest;
  found = hn::And(found, hn::And(is_within(distance, test.reach), is_within(strength, kLargest)));
  found = hn::And(found, hn::And(is_within(edge_x, kLargest), is_within(edge_y, kLargest)));
  return {found, edge_x, edge_y, strength};
}

}  // namespace nms::edges::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
