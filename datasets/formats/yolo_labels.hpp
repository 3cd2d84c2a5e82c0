// A folder of YOLO labels: a text file for each image, with a line `class cx cy w h` an object.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "datasets/box_set.hpp"

namespace nms::datasets {

struct YoloLabels {
  BoxSet<double> objects{};  // Their corners are normalised, and their scores mean nothing.
  // The stem of every file, the empty ones too, and the lines of classes.txt if it is there.
  Names names{};
};

// Throws std::invalid_argument, naming the file and the line.
YoloLabels read_yolo_labels(const std::filesystem::path& folder);

}  // namespace nms::datasets
