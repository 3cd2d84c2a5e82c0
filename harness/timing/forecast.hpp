#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace nms::harness {

// Times growing parts of a large input, to avoid starting a call that would take minutes. Returns
// the forecast for the whole input, in seconds, only if it is above the limit.
std::optional<double> forecast_beyond(double limit_seconds, std::int64_t size,
                                      const std::function<double(std::int64_t)>& seconds_at);

}  // namespace nms::harness
