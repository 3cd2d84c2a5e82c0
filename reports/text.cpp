#include "reports/text.hpp"

#include <fmt/format.h>

#include <array>

namespace nms::reports {
namespace {

std::string three_digits(double value, const char* unit) {
  const int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace

std::string with_commas(std::int64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

std::string duration_text(double microseconds) {
  if (microseconds < 999.5) return three_digits(microseconds, "us");
  if (microseconds < 999.5e3) return three_digits(microseconds / 1e3, "ms");
  return three_digits(microseconds / 1e6, "s");
}

std::string bytes_text(std::uint64_t bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return three_digits(value, kUnits.at(unit));
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    result += code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return result;
}

}  // namespace nms::reports
