// Where cpu-tuned changes its approach. No value here changes an answer.
#pragma once

#include <cstdint>

namespace nms::cpu {

// Up to this many boxes are sorted by comparison, which needs no table of digits.
inline constexpr std::int32_t kLargestComparisonSort = 48;

// Bits that a radix pass takes, once the boxes outnumber the digits.
inline constexpr int kWidestDigit = 11;

// Up to this many boxes of one image and class are tested pair by pair, without an index.
inline constexpr std::int32_t kLargestUnindexedGroup = 256;

}  // namespace nms::cpu
