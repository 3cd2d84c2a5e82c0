#include "datasets/box_set.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace nms::datasets {

std::optional<std::string> first_invalid_value(const BoxSet<float>& set) {
  for (std::int32_t row = 0; row < set.size(); ++row) {
    const auto describe = [row](const char* column, float value) {
      return fmt::format("row {}, column {} is {}", row, column,
                         std::isnan(value) ? "NaN" : "infinite in float32");
    };
    const auto& [x1, y1, x2, y2] = set.boxes[row];
    for (const auto& [column, value] : {std::pair{"x1", x1}, {"y1", y1}, {"x2", x2}, {"y2", y2}}) {
      if (!std::isfinite(value)) return describe(column, value);
    }
    if (std::isnan(set.scores[row])) return describe("score", set.scores[row]);
  }
  return std::nullopt;
}

std::int32_t erase_invalid_rows(BoxSet<float>& set) {
  const std::int32_t rows = set.size();
  std::int32_t valid = 0;
  for (std::int32_t row = 0; row < rows; ++row) {
    const auto [x1, y1, x2, y2] = set.boxes[row];
    const bool finite =
        std::isfinite(x1) && std::isfinite(y1) && std::isfinite(x2) && std::isfinite(y2);
    if (!finite || std::isnan(set.scores[row])) continue;
    set.boxes[valid] = set.boxes[row];
    set.scores[valid] = set.scores[row];
    if (!set.classes.empty()) set.classes[valid] = set.classes[row];
    if (!set.images.empty()) set.images[valid] = set.images[row];
    ++valid;
  }
  if (valid < rows) set = set.first(valid);
  return rows - valid;
}

}  // namespace nms::datasets
