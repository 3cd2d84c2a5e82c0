// Reads one cell as a number.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>

#include "datasets/columns/table.hpp"

namespace nms::datasets {

// With a decimal point or a decimal comma. It is rounded once, and overflows to infinity.
template <class Number = double>
std::optional<Number> parse_number(std::string_view cell) {
  Number plain = 0;
  const auto [stop, error] = std::from_chars(cell.begin(), cell.end(), plain);
  if (error == std::errc() && stop == cell.end()) return plain;

  // The slower strtod also takes a plus sign, and numbers out of range.
  std::string text(cell);
  std::replace(text.begin(), text.end(), ',', '.');
  char* end = nullptr;
  const Number value = std::is_same_v<Number, float> ? std::strtof(text.c_str(), &end)
                                                     : std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size()) return std::nullopt;
  return value;
}

inline bool is_number(std::string_view cell) { return parse_number(cell).has_value(); }

inline std::size_t count_numbers(const Cells& cells) {
  return std::count_if(cells.begin(), cells.end(), is_number);
}

inline std::optional<double> number_at(const Column& column, std::size_t row) {
  return column.numbers.empty() ? parse_number(column.texts[row]) : column.numbers[row];
}

inline bool is_whole(double value) { return std::isfinite(value) && value == std::trunc(value); }

// A class, image or row number. Detectors often store them as floats.
inline std::optional<std::int32_t> as_id(double value) {
  using Limits = std::numeric_limits<std::int32_t>;
  if (!is_whole(value) || value < Limits::min() || value > Limits::max()) return std::nullopt;
  return static_cast<std::int32_t>(value);
}

inline bool looks_like_file_name(std::string_view cell) {
  const std::size_t dot = cell.rfind('.');
  const bool has_extension = dot != std::string_view::npos && dot > 0 && cell.size() - dot >= 3 &&
                             cell.size() - dot <= 5 && std::isalpha(cell[dot + 1] & 0xFF) != 0;
  return has_extension && !is_number(cell);
}

inline constexpr const char* kCutShort =
    "'...' shows that the printout leaves rows out; print .tolist(), or use numpy.save";

}  // namespace nms::datasets
