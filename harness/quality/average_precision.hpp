// COCO average precision for boxes. It reproduces the figures of pycocotools.
#pragma once

#include <vector>

#include "harness/quality/annotations.hpp"
#include "reports/report.hpp"

namespace nms::harness {

struct Detection : Instance {
  double score = 0;
};

// Ties are broken by list order. At least one object must not be ignored.
reports::Quality evaluate(std::vector<Annotation> objects, std::vector<Detection> detections);

}  // namespace nms::harness
