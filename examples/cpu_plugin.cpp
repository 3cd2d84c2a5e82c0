// Greedy NMS as a plug-in, with classes and batches. docs/plugins.md has the commands to try it.
#include <algorithm>
#include <numeric>
#include <tuple>

#include "nms_plugin.h"

namespace {

int32_t id_at(const int32_t* ids, int32_t row) { return ids != nullptr ? ids[row] : 0; }

float area(const float* box) { return (box[2] - box[0]) * (box[3] - box[1]); }

// Build with -ffp-contract=off: a fused multiply-add decides some pairs the other way.
float iou(const float* a, const float* b) {
  const float width = std::max(std::min(a[2], b[2]) - std::max(a[0], b[0]), 0.0F);
  const float height = std::max(std::min(a[3], b[3]) - std::max(a[1], b[1]), 0.0F);
  return width * height / (area(a) + area(b) - width * height);
}

size_t workspace_bytes(int32_t count) { return count * sizeof(int32_t); }

const char* run(const nms_plugin_call* call) {
  auto* order = static_cast<int32_t*>(call->workspace);
  std::iota(order, order + call->count, 0);
  const auto rank = [&](int32_t row) {
    return std::tuple(id_at(call->images, row), -call->scores[row], row);
  };
  std::sort(order, order + call->count, [&](int32_t a, int32_t b) { return rank(a) < rank(b); });

  int32_t* end = call->kept;
  std::for_each(order, order + call->count, [&](int32_t row) {
    const auto suppresses = [&](int32_t kept) {
      return id_at(call->images, kept) == id_at(call->images, row) &&
             id_at(call->classes, kept) == id_at(call->classes, row) &&
             iou(&call->boxes[4 * kept], &call->boxes[4 * row]) > call->iou_threshold;
    };
    if (std::none_of(call->kept, end, suppresses)) *end++ = row;
  });
  *call->kept_count = static_cast<int32_t>(end - call->kept);
  return nullptr;
}

}  // namespace

const nms_plugin* nms_bench_plugin() {
  static const nms_plugin plugin = {NMS_PLUGIN_VERSION,
                                    NMS_PLUGIN_CLASSES | NMS_PLUGIN_IMAGES,
                                    "example-cpu",
                                    workspace_bytes,
                                    run,
                                    nullptr};
  return &plugin;
}
