#include "harness/timing/forecast.hpp"

#include <algorithm>
#include <cmath>

namespace nms::harness {

std::optional<double> forecast_beyond(double limit_seconds, std::int64_t size,
                                      const std::function<double(std::int64_t)>& seconds_at) {
  constexpr std::int64_t kAlwaysTried = 1 << 17;
  constexpr std::int64_t kLargestFirstPart = 1 << 14;
  constexpr double kTrustedSeconds = 0.1;  // Shorter times say little about growth.
  if (size <= kAlwaysTried) return std::nullopt;

  // Each part is four times the last, so time grows between 4 (linear) and 16 (quadratic) times.
  int steps = 1;
  while (size >> (2 * steps) > kLargestFirstPart) ++steps;
  for (double previous = 0; steps > 0; --steps) {
    const double seconds = seconds_at(size >> (2 * steps));
    const double growth = previous > 0 ? std::clamp(seconds / previous, 4.0, 16.0) : 4.0;
    const double whole = seconds * std::pow(growth, steps);
    if (whole > limit_seconds && (seconds > kTrustedSeconds || steps == 1)) return whole;
    previous = seconds;
  }
  return std::nullopt;
}

}  // namespace nms::harness
