#include "algorithms/rule.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

namespace nms {
namespace {

void require_count(const char* name, std::optional<std::int32_t> count) {
  if (count.value_or(0) < 0) {
    throw std::invalid_argument(std::string(name) + " must be 0 or more, not " +
                                std::to_string(*count));
  }
}

}  // namespace

void validate(const Rule& rule) {
  if (!(rule.iou_threshold >= 0 && rule.iou_threshold <= 1)) {
    throw std::invalid_argument("the IoU threshold must lie in [0, 1]");
  }
  if (std::isnan(rule.score_min.value_or(0))) {
    throw std::invalid_argument("score-min must be a number, not NaN");
  }
  require_count("top-k", rule.top_k);
  require_count("max-per-class", rule.max_per_class);
  require_count("max-out", rule.max_out);
}

}  // namespace nms
