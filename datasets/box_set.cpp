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

}  // namespace nms::datasets
