#include "harness/timing/forecast.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/text.hpp"

namespace nms::harness {

std::optional<double> forecast_beyond(double limit_seconds, std::int32_t size,
                                      std::int64_t always_tried,
                                      const std::function<double(std::int32_t)>& seconds_at) {
  constexpr double kTrustedSeconds = 0.1;  // Shorter times say little about growth.
  // A method that changes its strategy between two parts looks as if it grew steeply. So with less
  // excess than this, the next part is timed too.
  constexpr double kClearExcess = 4;
  if (size <= always_tried) return std::nullopt;

  // Each part is four times the last, so time grows between 4 (linear) and 16 (quadratic) times.
  int steps = 1;
  while (size >> (2 * steps) > always_tried / 8) ++steps;
  for (double previous = 0; steps > 0; --steps) {
    const double seconds = seconds_at(size >> (2 * steps));
    const double growth = previous > 0 ? std::clamp(seconds / previous, 4.0, 16.0) : 4.0;
    const double whole = seconds * std::pow(growth, steps);
    const bool is_clear = seconds > kTrustedSeconds && whole > kClearExcess * limit_seconds;
    if (steps == 1 ? whole > limit_seconds : is_clear) return whole;
    previous = seconds;
  }
  return std::nullopt;
}

std::string too_slow_text(double seconds, double limit_seconds) {
  return fmt::format("one call would take about {}, above --max-call-seconds ({})",
                     reports::duration_text(seconds * 1e6), limit_seconds);
}

}  // namespace nms::harness
