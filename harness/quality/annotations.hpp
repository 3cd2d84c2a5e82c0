// What scoring needs of a COCO annotations file.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "algorithms/box.hpp"

namespace nms::harness {

// An annotated or a detected box. Images and categories are numbered from 0 in the order of their
// ids, which decides between equal scores.
struct Instance {
  std::int32_t category = 0;
  std::int32_t image = 0;
  Box<double> box{};
  double box_area = 0;
};

struct Annotation : Instance {
  bool is_crowd = false;
  bool is_ignored = false;  // Finding it earns nothing, and missing it costs nothing.
};

// The images or the categories.
struct Listing {
  std::vector<std::string> ids{};  // By number.
  // By id, name, file name, and file name without its folder and extension.
  std::unordered_map<std::string, std::int32_t> numbers{};
};

struct Annotations {
  Listing images{};
  Listing categories{};
  std::vector<Annotation> objects{};  // In the file's order. At least one is not ignored.
  // The ids that some annotation has and the file's lists lack. Those annotations are left out.
  std::set<std::string> unlisted_images{};
  std::set<std::string> unlisted_categories{};
};

// Whether an area is among what COCO calls all sizes.
inline bool is_scored_area(double area) { return area >= 0 && area <= 1e10; }

// Throws std::invalid_argument.
Annotations parse_annotations(std::string_view text);

}  // namespace nms::harness
