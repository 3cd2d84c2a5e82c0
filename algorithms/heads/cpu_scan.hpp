// The one pass of head-cpu-tuned over an image's scores.
#pragma once

#include "algorithms/heads/decoder.hpp"

namespace nms::heads {

// Writes the key of each candidate, valid or not, and returns their number. An anchor's candidates
// come by ascending class. `votes` is scratch, with room for each anchor.
std::int32_t scan_on_cpu(const HeadCall& call, std::int32_t image, Key* keys, Key* votes);

// Whether those keys come class by class, and not anchor by anchor.
inline bool scans_class_by_class(const Head& head) {
  return head.scores.anchor_stride == 1 && !head.has_objectness;
}

}  // namespace nms::heads
