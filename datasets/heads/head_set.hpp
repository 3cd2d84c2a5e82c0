// A detector's head in host memory.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "algorithms/heads/decoder.hpp"

namespace nms::datasets {

// All that head_of() needs to know of a head, but its type and where it lies.
struct HeadShape {
  Layout layout = Layout::yolov8;
  std::vector<std::vector<std::int64_t>> arrays{};  // One, or the boxes and then the scores.
  std::optional<std::int32_t> num_classes{};

  // `data` has an address for each array, or none if only the sizes are wanted.
  Head view(HeadType type = HeadType::f32, std::span<const void* const> data = {}) const;
};

inline bool has_two_arrays(Layout layout) {
  return layout == Layout::separate || layout == Layout::onnx;
}

// "f32", "f16" or "bf16".
const char* name_of_type(HeadType type);

class HeadSet {
 public:
  // Full of zeros. Throws std::invalid_argument if the shape is wrong or too large.
  HeadSet(HeadShape shape, HeadType type);

  const HeadShape& shape() const { return shape_; }
  Head view() const;
  std::span<const std::byte> bytes(std::size_t array) const;

  // Rounds the value to the head's type.
  void store(std::size_t array, std::size_t index, float value);

  std::int32_t first_image = 0;  // Its number in the recorded head that these images are from.

 private:
  // Arrays start on a cache line, as PyTorch's do, since that changes the time of a scan.
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  HeadShape shape_;
  HeadType type_;
  std::vector<std::vector<Line>> arrays_;
  std::vector<std::size_t> sizes_;  // In bytes.
};

// It reads a head's numbers as they stand. Its filters and caps are not set.
heads::Decoder plain_decoder(const Head& head);

// The first of equals. A NaN wins, so that it is reported and not hidden.
std::int32_t best_class(const heads::Decoder& decoder, std::int32_t image, std::int32_t anchor);

}  // namespace nms::datasets
