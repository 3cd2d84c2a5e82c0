// The input and output types of edge NMS. Data sets need only this header.
#pragma once

#include <cstdint>

#include "algorithms/box.hpp"

namespace nms {

inline constexpr std::int32_t kLongestGridSide = 1 << 24;  // float32 holds every row and column.
inline constexpr std::int64_t kMaxGridSamples = std::int64_t{1} << 36;  // One launch covers them.

// Samples are row-major, with no padding. x is the column and y the row.
struct Grid {
  std::int32_t width = 0;
  std::int32_t height = 0;

  NMS_HOST_DEVICE std::int64_t samples() const { return std::int64_t{width} * height; }
  NMS_HOST_DEVICE std::int64_t index_of(std::int32_t x, std::int32_t y) const {
    return std::int64_t{y} * width + x;
  }
};

// The gradient and its magnitude, in the memory of the algorithm's device.
template <class T>
struct Planes {
  Grid grid{};
  const T* ix = nullptr;
  const T* iy = nullptr;
  const T* magnitude = nullptr;
};

struct EdgeRule {
  double threshold = 2;      // An edge's magnitude is above this. It is rounded to the precision.
  std::int32_t border = 10;  // Samples on each side that are never edges.
  std::int32_t step = 1;     // How many samples away the neighbours lie; at most the border.
};

// The position is in samples.
template <class T>
struct Edge {
  T x, y, strength;
};

// The dense output: a position for every sample, or NaN. It must not overlap the planes.
template <class T>
struct EdgeMaps {
  T* x = nullptr;
  T* y = nullptr;
};

// The compact output, in row-major order. `count` receives the total number of edges, but only the
// first `capacity` edges are written.
template <class T>
struct EdgeList {
  Edge<T>* edges = nullptr;
  std::int64_t capacity = 0;
  std::int64_t* count = nullptr;
};

}  // namespace nms
