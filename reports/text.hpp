// Values as a person reads them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace nms::reports {

std::string with_commas(std::int64_t number);

// Three digits and a unit, such as "27.4 us" or "1.20 s".
std::string duration_text(double microseconds);

std::string bytes_text(std::uint64_t bytes);

// Escapes control characters, so that users' text cannot break a line or steer a terminal.
std::string printable(std::string_view text);

}  // namespace nms::reports
