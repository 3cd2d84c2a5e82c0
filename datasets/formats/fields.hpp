// The names that users give to columns and arrays, shared by the readers.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace nms::datasets {

enum class Field { x1, y1, x2, y2, score, label, image, boxes };

// The field that a name stands for, whatever its letter case, spaces and punctuation.
inline std::optional<Field> field_named(std::string_view name) {
  using enum Field;
  static constexpr auto kSpellings = std::to_array<std::pair<std::string_view, Field>>({
      {"x1", x1},          {"xmin", x1},        {"y1", y1},
      {"ymin", y1},        {"x2", x2},          {"xmax", x2},
      {"y2", y2},          {"ymax", y2},        {"score", score},
      {"scores", score},   {"conf", score},     {"confidence", score},
      {"class", label},    {"classes", label},  {"classid", label},
      {"classids", label}, {"cls", label},      {"label", label},
      {"labels", label},   {"category", label}, {"categoryid", label},
      {"image", image},    {"images", image},   {"imageid", image},
      {"imageids", image}, {"boxes", boxes},
  });
  std::string plain;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) plain += static_cast<char>(std::tolower(letter));
  }
  for (const auto& [spelling, field] : kSpellings) {
    if (spelling == plain) return field;
  }
  return std::nullopt;
}

// A class or image number; detectors often store them as floats.
inline std::optional<std::int32_t> as_id(double value) {
  using Limits = std::numeric_limits<std::int32_t>;
  if (value != std::trunc(value) || value < Limits::min() || value > Limits::max()) {
    return std::nullopt;
  }
  return static_cast<std::int32_t>(value);
}

}  // namespace nms::datasets
