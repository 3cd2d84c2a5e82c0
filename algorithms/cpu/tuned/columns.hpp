// Structure-of-arrays storage for boxes, so that SIMD code can load several at once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "algorithms/pair_test.hpp"

namespace nms::cpu {

// A pack is 16 consecutive boxes, enough to fill the widest vector. Columns hold whole packs.
inline constexpr std::int32_t kPack = 16;
inline constexpr std::uint32_t kWholePack = (1U << kPack) - 1;  // One bit per box.

// Rounds a number of boxes up.
constexpr std::int32_t whole_packs(std::int32_t boxes) { return (boxes + kPack - 1) & -kPack; }

template <class T, std::size_t kSize>
struct alignas(64) Columns {
  std::array<T, kSize> x1, y1, x2, y2;

  Box<T> operator[](std::size_t i) const { return {x1[i], y1[i], x2[i], y2[i]}; }

  void set(std::size_t i, T left, T top, T right, T bottom) {
    x1[i] = left;
    y1[i] = top;
    x2[i] = right;
    y2[i] = bottom;
  }
  void set(std::size_t i, const Box<T>& box) { set(i, box.x1, box.y1, box.x2, box.y2); }
};

// Adds the areas, which the pair test needs.
template <class T, std::size_t kSize>
struct BoxColumns : Columns<T, kSize> {
  std::array<T, kSize> area;
};

// Bounds that touch nothing, and add nothing to a bounding box.
template <class T>
inline constexpr Box<T> kNowhere = {Scalar<T>::kLargest, Scalar<T>::kLargest, -Scalar<T>::kLargest,
                                    -Scalar<T>::kLargest};

template <class T>
Box<T> bounding_box(const Box<T>& a, const Box<T>& b) {
  return {lesser(a.x1, b.x1), lesser(a.y1, b.y1), greater(a.x2, b.x2), greater(a.y2, b.y2)};
}

template <class T>
bool touch(const Box<T>& a, const Box<T>& b) {
  return a.x1 <= b.x2 && b.x1 <= a.x2 && a.y1 <= b.y2 && b.y1 <= a.y2;
}

// Returns steps / length, clamped to be finite and positive. Scaling positions by it therefore
// never gives NaN and preserves their order.
template <class T>
T steps_per_unit(T steps, T length) {
  return lesser(greater(steps / length, Scalar<T>::kSmallestNormal), Scalar<T>::kLargest);
}

}  // namespace nms::cpu
