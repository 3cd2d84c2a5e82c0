// The 16-bit floats and the sigmoid, with the same bits on every device.
#pragma once

#include <cmath>

#include "algorithms/heads/head.hpp"
#include "algorithms/scalar.hpp"

namespace nms::heads {

// How a value of each type is stored.
template <HeadType kType>
using Stored = std::conditional_t<kType == HeadType::f32, std::uint32_t, std::uint16_t>;

template <HeadType kType>
NMS_HOST_DEVICE inline float widened(Stored<kType> bits) {
  if constexpr (kType == HeadType::f32) {
    return copy_bits<float>(bits);
  } else if constexpr (kType == HeadType::bf16) {
    return copy_bits<float>(std::uint32_t{bits} << 16);
  } else {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    const std::uint32_t size = bits & 0x7FFFU;
    const float magnitude = size < 0x400U    ? static_cast<float>(size) * 0x1p-24F
                            : size < 0x7C00U ? copy_bits<float>((size << 13) + (112U << 23))
                                             : copy_bits<float>(size << 13 | 0x7F800000U);
    return size == bits ? magnitude : -magnitude;
#endif
  }
}

NMS_HOST_DEVICE inline float load_as_float(const void* data, std::int64_t index, HeadType type) {
  if (type == HeadType::f32) return static_cast<const float*>(data)[index];
  const std::uint16_t bits = static_cast<const std::uint16_t*>(data)[index];
  return type == HeadType::f16 ? widened<HeadType::f16>(bits) : widened<HeadType::bf16>(bits);
}

// To nearest, with ties to even.
NMS_HOST_DEVICE inline float rounded_to(HeadType type, float value) {
  if (type == HeadType::f32 || !is_finite(value)) return value;
  if (type == HeadType::bf16) {
    const auto bits = copy_bits<std::uint32_t>(value);
    return copy_bits<float>((bits + 0x7FFFU + (bits >> 16 & 1)) & 0xFFFF0000U);
  }
  constexpr float kFirstOverflow = 65520;
  const float size = fabsf(value);
  if (size >= kFirstOverflow) return value * INFINITY;
  // Adding a large power of two pushes out the 13 bits that float16 lacks.
  const auto large = power_of_two<float>(greater(exponent_of(size), -14) + 13);
  return copysignf((size + large) - large, value);
}

// The libraries' exp functions differ in their last bits, which would let the devices rank two
// scores differently. This one is a Taylor series in float64, good to 1e-14.
NMS_HOST_DEVICE inline float sigmoid(float logit) {
  constexpr double kLog2 = 0.6931471805599453;
  constexpr int kTerms = 12;
  if (!(logit > -120 && logit < 120)) return logit > 0 ? 1 : logit < 0 ? 0 : logit;
  const double doublings = rint(-logit / kLog2);
  const double rest = -logit - rounded_product(doublings, kLog2);
  double coefficient = 1.0 / 479001600;  // 1 / 12!
  double series = coefficient;
  for (int term = kTerms; term > 0; --term) {
    coefficient = rounded_product(coefficient, static_cast<double>(term));
    series = rounded_product(series, rest) + coefficient;
  }
  const auto scale = power_of_two<double>(static_cast<int>(doublings));
  return static_cast<float>(1 / (1 + rounded_product(series, scale)));
}

}  // namespace nms::heads
