#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace nms::harness {

// Times growing parts of an input of more than `always_tried` rows, to avoid starting a call that
// would take minutes. Returns the forecast for the whole, in seconds, only if it is above the
// limit.
std::optional<double> forecast_beyond(double limit_seconds, std::int32_t size,
                                      std::int64_t always_tried,
                                      const std::function<double(std::int32_t)>& seconds_at);

// The reason for skipping such a call.
std::string too_slow_text(double seconds, double limit_seconds);

}  // namespace nms::harness
