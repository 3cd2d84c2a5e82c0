// The forms in which the harness holds a head's detections.
#pragma once

#include <array>
#include <vector>

#include "algorithms/heads/detect.hpp"

namespace nms::harness {

struct HeadDetection {
  std::int32_t image;
  std::int32_t anchor;
  std::int32_t label;
  float score;
  std::array<float, 4> box{};  // Corners, or the centre and size of an oriented box.
};

// Image by image, and best first.
using HeadAnswer = std::vector<HeadDetection>;

// The arrays of Detections, but its rows, one after another in a block of 32-bit words.
class OutputBlock {
 public:
  OutputBlock(const Head& head, std::int32_t max_out);

  std::size_t words() const { return words_; }
  Detections arrays_in(void* block) const;

  // Throws WrongAnswer if a count cannot be right.
  HeadAnswer answer_in(std::span<std::byte> block) const;

  // Names the first word that differs. Any two NaNs count as equal.
  std::optional<std::string> difference(std::span<const std::byte> expected,
                                        std::span<const std::byte> found) const;

 private:
  struct Array {
    const char* name;
    std::size_t width;  // Words in a slot.
    bool is_real;
    std::size_t first = 0;
  };

  std::int32_t images_;
  std::int32_t max_out_;
  std::array<Array, 5> arrays_;  // They follow the counts.
  std::size_t words_;
};

}  // namespace nms::harness
