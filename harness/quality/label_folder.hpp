// YOLO labels as annotations.
#pragma once

#include <string>

#include "datasets/formats/yolo_labels.hpp"
#include "harness/quality/annotations.hpp"

namespace nms::harness {

Annotations annotations_of(const datasets::YoloLabels& labels);

// Of the names and the numbers, so it does not depend on how the files were saved.
std::string sha256_of(const datasets::YoloLabels& labels);

}  // namespace nms::harness
