#include "datasets/recorded/recorded.hpp"

#include <vector>

// The build writes recorded_sets.inc and recorded_head.inc: one NMS_RECORDED(name, path) for each
// file.
#define NMS_RECORDED(name, path)                                                     \
  asm(".pushsection .rodata\n"                                                       \
      "nms_recorded_" #name ": .incbin \"" path                                      \
      "\"\n"                                                                         \
      "nms_recorded_" #name "_end:\n.popsection\n");                                 \
  extern "C" __attribute__((visibility("hidden"))) const char nms_recorded_##name[], \
      nms_recorded_##name##_end[];
#include "recorded_head.inc"
#include "recorded_sets.inc"
#undef NMS_RECORDED

namespace nms::datasets {

std::span<const Recorded> recorded_sets() {
  static const std::vector<Recorded> sets = {
#define NMS_RECORDED(name, path) {#name, {+nms_recorded_##name, +nms_recorded_##name##_end}},
#include "recorded_sets.inc"
#undef NMS_RECORDED
  };
  return sets;
}

std::string_view recorded_head() { return {+nms_recorded_coco32, +nms_recorded_coco32_end}; }

}  // namespace nms::datasets
