// Random numbers that are the same on every platform. The standard distributions and <cmath> are
// not, so this uses SplitMix64 and exactly rounded arithmetic only.
//
// The order in which a call's arguments or an operator's operands are evaluated also varies: draw
// at most once in an expression, or inside braces.
#pragma once

#include <cmath>
#include <cstdint>

namespace nms::datasets {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t value = state_ += 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
  }

  // From 0 to count - 1.
  std::int32_t below(std::int32_t count) { return static_cast<std::int32_t>(bits() % count); }

  double between(double low, double high) {
    return low + (high - low) * (static_cast<double>(bits() >> 11) * 0x1p-53);
  }

  // Close to normal, with mean 0, and never beyond 3.5 deviations.
  double bell(double deviation) {
    double sum = 0;
    for (int i = 0; i < 4; ++i) sum += between(-1, 1);
    return sum * std::sqrt(0.75) * deviation;
  }

  // From `least` up to least * 2^octaves, each octave as likely as the others.
  double across_octaves(double least, std::int32_t octaves) {
    const double within = between(least, 2 * least);
    return std::ldexp(within, below(octaves));
  }

 private:
  std::uint64_t state_;
};

}  // namespace nms::datasets
