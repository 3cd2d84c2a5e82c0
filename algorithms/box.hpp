// The box types: all that a data set needs to know of the library.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define NMS_HOST_DEVICE __host__ __device__
#else
#define NMS_HOST_DEVICE
#endif

namespace nms {

// 32 times this still fits in 32 unsigned bits, which the GPU's warp-wide sums rely on.
inline constexpr std::int32_t kMaxRows = 100'000'000;

// Aligned so that a GPU thread loads a box with vector instructions.
template <class T>
struct alignas(16) Box {
  T x1, y1, x2, y2;
};

// A box about a centre. The rule says which unit and direction the angle has.
template <class T>
struct RotatedBox {
  T cx, cy, width, height, angle;
};

// Only rows of one group can suppress each other.
struct alignas(8) Group {
  std::int32_t image;
  std::int32_t label;

  NMS_HOST_DEVICE bool operator==(const Group& other) const {
    return image == other.image && label == other.label;
  }
};

// What a workspace's size depends on, apart from the rule.
struct Shape {
  std::int32_t count = 0;
  bool has_classes = false;
  bool has_images = false;
  std::int32_t longest_image = kMaxRows;  // No image has more rows. It shrinks a bitmask.
  bool has_device_count = false;
};

// Rows in the memory of the algorithm's device. Without classes or images, each row has 0.
template <class T>
struct BoxInput {
  std::int32_t count = 0;
  const Box<T>* boxes = nullptr;
  const T* scores = nullptr;
  const std::int32_t* classes = nullptr;
  const std::int32_t* images = nullptr;
  const T* angles = nullptr;  // Of rotated boxes, whose cx, cy, w and h are in `boxes`.
  // Optional: only so many of the first rows take part, and `count` is the arrays' capacity. A GPU
  // reads it when the call runs, so an earlier kernel may write it.
  const std::int32_t* device_count = nullptr;

  // For code on the input's own device.
  NMS_HOST_DEVICE std::int32_t rows_in_use() const {
    if (device_count == nullptr || *device_count > count) return count;
    return *device_count < 0 ? 0 : *device_count;
  }
  NMS_HOST_DEVICE RotatedBox<T> rotated_box(std::int32_t row) const {
    const Box<T> four = boxes[row];
    return {four.x1, four.y1, four.x2, four.y2, angles[row]};
  }

  NMS_HOST_DEVICE std::int32_t class_of(std::int32_t row) const {
    return classes != nullptr ? classes[row] : 0;
  }
  NMS_HOST_DEVICE std::int32_t image_of(std::int32_t row) const {
    return images != nullptr ? images[row] : 0;
  }
  NMS_HOST_DEVICE Group group_of(std::int32_t row) const { return {image_of(row), class_of(row)}; }
  Shape shape() const {
    return {count, classes != nullptr, images != nullptr, kMaxRows, device_count != nullptr};
  }
};

}  // namespace nms
