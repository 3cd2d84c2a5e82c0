// The edge test for one sample, shared by the CPU and the GPU. docs/edges.md states the rule.
#pragma once

#include <cmath>
#include <cstdint>

#include "algorithms/edges/types.hpp"
#include "algorithms/scalar.hpp"

namespace nms {

// "No edge" is one fixed quiet NaN, because computed NaNs have different bits on different devices.
template <class T>
NMS_HOST_DEVICE inline Edge<T> no_edge() {
  using Bits = typename Scalar<T>::Bits;
  const T nan = copy_bits<T>(~Bits{0} << Scalar<T>::kMantissaBits >> 1);
  return {nan, nan, nan};
}

template <class T>
NMS_HOST_DEVICE inline bool is_edge(const Edge<T>& edge) {
  return is_finite(edge.x);
}

// The octant that a gradient points into.
struct Heading {
  bool horizontal;
  bool leftward;
  bool upward;
};

// The magnitudes that lie along a gradient, and against it.
template <class T>
struct Neighbours {
  T axis_ahead, diagonal_ahead, axis_behind, diagonal_behind;
};

// Reads the neighbours at offsets of `across` items horizontally and `down` items vertically.
template <class T, class Offset>
struct NeighboursInMemory {
  const T* centre;
  Offset across;
  Offset down;

  NMS_HOST_DEVICE Neighbours<T> operator()(Heading heading) const {
    const Offset dx = heading.leftward ? -across : across;
    const Offset dy = heading.upward ? -down : down;
    const Offset axis = heading.horizontal ? dx : dy;
    return {centre[axis], centre[dx + dy], centre[-axis], centre[-dx - dy]};
  }
};

// A validated EdgeRule, converted to precision T.
template <class T>
struct EdgeTest {
  static constexpr T kFlat = static_cast<T>(1e-6);
  static constexpr T kRootOfTwo = static_cast<T>(1.4142135623730951);

  explicit EdgeTest(const EdgeRule& rule)
      : threshold(static_cast<T>(rule.threshold)),
        border(rule.border),
        step(rule.step),
        reach(static_cast<T>(rule.step) * kRootOfTwo) {}

  // Whether a sample is clear of the border. Its neighbours then exist, because step <= border.
  NMS_HOST_DEVICE bool is_inside(Grid grid, std::int32_t x, std::int32_t y) const {
    return x >= border && x < grid.width - border && y >= border && y < grid.height - border;
  }

  // The cheap first test, which needs neither the gradient nor the neighbours.
  NMS_HOST_DEVICE bool admits(Grid grid, std::int32_t x, std::int32_t y, T magnitude) const {
    return is_inside(grid, x, y) && magnitude > threshold;
  }

  // Tests a sample that passed admits(). `neighbours_along` maps a Heading to its Neighbours.
  template <class NeighboursAlong>
  NMS_HOST_DEVICE Edge<T> decide(std::int32_t x, std::int32_t y, T ix, T iy, T magnitude,
                                 const NeighboursAlong& neighbours_along) const {
    const T size_x = std::fabs(ix);
    const T size_y = std::fabs(iy);
    if (size_x < kFlat && size_y < kFlat) return no_edge<T>();

    // Interpolate the magnitude ahead and behind.
    const bool horizontal = size_x >= size_y;
    const T slope = (horizontal ? size_y : size_x) / (horizontal ? size_x : size_y);
    const Neighbours<T> around = neighbours_along(Heading{horizontal, ix < 0, iy < 0});
    const T ahead = blend(around.axis_ahead, around.diagonal_ahead, slope);
    const T behind = blend(around.axis_behind, around.diagonal_behind, slope);
    const bool is_peak =
        magnitude >= ahead && magnitude >= behind && (magnitude > ahead || magnitude > behind);
    if (!is_peak) return no_edge<T>();

    // Fit a parabola through the three magnitudes. It peaks `shift` spacings along the gradient.
    const T rise = magnitude - behind;
    const T fall = magnitude - ahead;
    const T half_tilt = rounded_product<T>(0.5, rise - fall);
    const T shift = half_tilt / (rise + fall);
    const T spacing =
        rounded_product(static_cast<T>(step), std::sqrt(1 + rounded_product(slope, slope)));
    const T distance = rounded_product(shift, spacing);
    const T scale = distance / magnitude;
    const Edge<T> edge{static_cast<T>(x) + rounded_product(scale, ix),
                       static_cast<T>(y) + rounded_product(scale, iy),
                       magnitude + rounded_product(rounded_product<T>(0.5, half_tilt), shift)};

    // A non-finite input has either failed the peak test or propagated into `edge`.
    const bool is_sound = std::fabs(distance) <= reach && is_finite(edge.x) && is_finite(edge.y) &&
                          is_finite(edge.strength);
    return is_sound ? edge : no_edge<T>();
  }

  NMS_HOST_DEVICE NeighboursInMemory<T, std::int64_t> neighbours_in(const Planes<T>& planes,
                                                                    std::int64_t index) const {
    return {planes.magnitude + index, step, std::int64_t{step} * planes.grid.width};
  }

  // The complete test, for any sample of the grid.
  NMS_HOST_DEVICE Edge<T> edge_at(const Planes<T>& planes, std::int32_t x, std::int32_t y) const {
    const std::int64_t i = planes.grid.index_of(x, y);
    if (!admits(planes.grid, x, y, planes.magnitude[i])) return no_edge<T>();
    return decide(x, y, planes.ix[i], planes.iy[i], planes.magnitude[i], neighbours_in(planes, i));
  }

  T threshold;
  std::int32_t border;
  std::int32_t step;
  T reach;

 private:
  NMS_HOST_DEVICE static T blend(T axis, T diagonal, T slope) {
    return rounded_product(1 - slope, axis) + rounded_product(slope, diagonal);
  }
};

}  // namespace nms
