// Linear and Gaussian Soft-NMS as a plug-in, with classes and batches. It answers with a keep mask
// and new scores, so it need not sort. docs/plugins.md has the commands to try it.
#include <algorithm>
#include <cmath>
#include <string_view>

#include "nms_plugin.h"

namespace {

bool same_id(const int32_t* ids, int32_t a, int32_t b) {
  return ids == nullptr || ids[a] == ids[b];
}

float area(const float* box) { return (box[2] - box[0]) * (box[3] - box[1]); }

float iou(const float* a, const float* b) {
  const float width = std::max(std::min(a[2], b[2]) - std::max(a[0], b[0]), 0.0F);
  const float height = std::max(std::min(a[3], b[3]) - std::max(a[1], b[1]), 0.0F);
  const float overlap = width * height / (area(a) + area(b) - width * height);
  return overlap > 0 ? overlap : 0;  // Two empty boxes give NaN.
}

// It names what it takes, so that it also declines the rules that are added later.
const char* declines(const nms_plugin_call* call) {
  const std::string_view policy = call->policy;
  if (policy != "soft-linear" && policy != "soft-gaussian") return "only Soft-NMS is implemented";
  if (std::string_view(call->measure) != "iou" || call->is_rotated)
    return "only the IoU of axis-aligned boxes is implemented";
  return nullptr;
}

const char* run(const nms_plugin_call* call) {
  const bool is_linear = std::string_view(call->policy) == "soft-linear";
  const auto factor = [&](double overlap) {
    if (is_linear) return overlap > call->iou_threshold ? 1 - overlap : 1;
    return std::exp(-overlap * overlap / call->sigma);
  };
  float* scores = call->kept_scores;
  std::copy_n(call->scores, call->count, scores);
  std::fill_n(call->keep_mask, call->count, 0);
  while (true) {
    int32_t best = -1;
    for (int32_t row = 0; row < call->count; ++row) {
      if (!call->keep_mask[row] && scores[row] > (best < 0 ? call->score_floor : scores[best]))
        best = row;
    }
    if (best < 0) return nullptr;
    call->keep_mask[best] = 1;
    for (int32_t row = 0; row < call->count; ++row) {
      if (!call->keep_mask[row] && same_id(call->images, row, best) &&
          same_id(call->classes, row, best))
        scores[row] *= factor(iou(&call->boxes[4 * best], &call->boxes[4 * row]));
    }
  }
}

}  // namespace

const nms_plugin* nms_bench_plugin() {
  static const nms_plugin plugin = {NMS_PLUGIN_VERSION,
                                    NMS_PLUGIN_CLASSES | NMS_PLUGIN_IMAGES | NMS_PLUGIN_MASK,
                                    "example-soft",
                                    nullptr,
                                    run,
                                    declines};
  return &plugin;
}
