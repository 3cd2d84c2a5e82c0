// NMS in one call, which allocates and waits. Algorithm::run does neither, and throws the same.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "algorithms/algorithm.hpp"

namespace nms {

// The kept rows, by the device's tuned method. The input lies in that device's memory; a GPU
// reads it on `stream`.
template <class T>
std::vector<std::int32_t> suppress(BoxInput<T> input, const Rule& rule = {},
                                   Device device = Device::cpu, Stream stream = nullptr);

// The same for rows in host memory, with a class for each or none.
std::vector<std::int32_t> suppress(std::span<const Box<float>> boxes, std::span<const float> scores,
                                   const Rule& rule = {},
                                   std::span<const std::int32_t> classes = {});
std::vector<std::int32_t> suppress(std::span<const Box<double>> boxes,
                                   std::span<const double> scores, const Rule& rule = {},
                                   std::span<const std::int32_t> classes = {});

// The same for `count` rows of x1, y1, x2, y2, one after another in that device's memory. They need
// no alignment. Under a rule for another shape, they are that shape's coordinates. `classes` may be
// null.
template <class T>
std::vector<std::int32_t> suppress(const T* boxes, const T* scores, std::int64_t count,
                                   const Rule& rule = {}, const std::int32_t* classes = nullptr,
                                   Device device = Device::cpu, Stream stream = nullptr);

// Such rows as BoxInput takes them. Algorithm::run refuses them unless they are aligned to 16
// bytes, as any memory from malloc or cudaMalloc is.
template <class T>
const Box<T>* as_boxes(const T* coordinates) {
  return reinterpret_cast<const Box<T>*>(coordinates);
}

// Rows and the scores that a soft or matrix rule has left them.
template <class T>
struct Scored {
  std::vector<std::int32_t> rows{};
  std::vector<T> scores{};  // Empty under a rule that changes none.
};

template <class T>
Scored<T> suppress_and_score(BoxInput<T> input, const Rule& rule, Device device = Device::cpu,
                             Stream stream = nullptr);

// All that a rule gives, as Output describes it. A part that it does not give is empty.
template <class T>
struct Kept {
  std::vector<std::int32_t> rows{};
  std::vector<T> scores{};
  std::vector<Box<T>> boxes{};
  std::vector<std::int32_t> owners{};
};

template <class T>
Kept<T> apply_rule(BoxInput<T> input, const Rule& rule, Device device = Device::cpu,
                   Stream stream = nullptr);

const Algorithm& tuned_algorithm(Device device);

// The method for a call: `named` unless that is null, and else the device's tuned one. It throws
// std::invalid_argument if the rows meet OpenCV's quirk and the method does not follow it. Rows
// that the rule cannot take, such as negative scores under Soft-NMS, are refused too.
// On a GPU, looking for either costs a copy to the host and a wait for `stream`.
template <class T>
const Algorithm& exact_algorithm(const Algorithm* named, BoxInput<T> input, const Rule& rule,
                                 Device device, Stream stream);

}  // namespace nms
