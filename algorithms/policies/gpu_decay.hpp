// A GPU's form of decay.hpp, which stays in the boxes' precision. Most cards compute float64 32 or
// 64 times as slowly. Each step in float32 loses a few epsilon, and docs/rules.md allows a
// decay 16.
#pragma once

#include <cmath>
#include <cstdint>

#include "algorithms/policies/decay.hpp"

namespace nms {

// The score times 2^-(halvings / 2^32). More halvings never give more, which expf() does not
// promise. Soft-NMS needs that to give one answer in whatever order its warps run. So the fraction
// is cut to steps of 2^-24, and its power is worked out in integers to well within a step.
NMS_HOST_DEVICE inline float halved(float score, std::uint64_t halvings) {
  constexpr std::uint64_t kLog2 = 0xB17217F8;  // In units of 2^-32, as is x.
  constexpr std::uint32_t kOne = 1U << 31;
  constexpr std::uint64_t kEnough = 300;  // To take any float to 0.
  const std::uint64_t x = (halvings & 0xFFFFFF00) * kLog2 >> 32;
  std::uint32_t power = kOne;  // Taylor's series for exp(-x), by Horner's rule.
  for (std::uint32_t term = 11; term > 0; --term)
    power = kOne - static_cast<std::uint32_t>(x * power >> 32) / term;
  const auto whole = static_cast<int>(lesser(halvings >> 32, +kEnough));
  return ldexpf(score * (static_cast<float>(power) * 0x1p-31F), -whole);
}

// The product of a row's Soft-NMS factors. It is a sum of logarithms in fixed point, so that it is
// the same in any order. The sum saturates where the product is 0.
template <class T>
class SoftDecay {
 public:
  NMS_HOST_DEVICE void add(const TypedVariant<T>& variant, T overlap) {
    T logarithm = 0;
    if constexpr (kIsNarrow) {
      constexpr float kLog2E = 1.44269504F;
      logarithm = kLog2E * (variant.policy == Policy::soft_linear
                                ? -log1pf(-overlap)
                                : overlap / variant.rounded_sigma * overlap);
    } else {
      logarithm = soft_log_decay(variant, overlap);
    }
    *this = joined({static_cast<std::uint64_t>(lesser(logarithm, +kMax) * kUnits + T{0.5})});
  }

  NMS_HOST_DEVICE SoftDecay joined(SoftDecay other) const {
    return {lesser(units + other.units, static_cast<unsigned long long>(kMax * kUnits))};
  }

  // The new score, or NaN if that is not above the floor.
  NMS_HOST_DEVICE T applied_to(const TypedVariant<T>& variant, T score) const {
    if constexpr (kIsNarrow) {
      return above_floor(variant, halved(score, units));
    } else {
      return decayed(variant, score, exp(-(static_cast<double>(units) / kUnits)));
    }
  }

  unsigned long long units = 0;  // CUDA's atomics take this type.

 private:
  static constexpr bool kIsNarrow = sizeof(T) == sizeof(float);
  static constexpr T kUnits = kIsNarrow ? 0x1p32 : 0x1p52;
  static constexpr T kMax = 1024;
};

// The new score under Matrix NMS, from its least key; or NaN if that is not above the floor.
template <class T>
NMS_HOST_DEVICE inline T matrix_score(const TypedVariant<T>& variant, T score, T key) {
  if constexpr (sizeof(T) == sizeof(float)) {
    if (variant.linear_kernel) return above_floor(variant, score * key);
    // In two halves, since the whole factor may underflow where the new score does not.
    const float half = expf(variant.rounded_sigma * key / 2);
    return above_floor(variant, score * half * half);
  } else {
    return decayed(variant, score, matrix_factor(variant, key));
  }
}

}  // namespace nms
