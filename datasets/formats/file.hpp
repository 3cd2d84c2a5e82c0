#pragma once

#include <filesystem>

#include "datasets/box_set.hpp"

namespace nms::datasets {

// Reads an .npz archive or a CSV table, telling them apart by content.
Loaded read_file(const std::filesystem::path& path);

}  // namespace nms::datasets
