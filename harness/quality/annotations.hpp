// The objects that answers are scored against, and how a COCO annotations file gives them.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "algorithms/box.hpp"
#include "harness/quality/entries.hpp"

namespace nms::harness {

// An annotated or a detected box. Images and categories are numbered from 0 in the order of their
// ids. That order breaks ties between equal scores.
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
  // Maps an id, a name, a file name or a file name's stem to the number.
  std::unordered_map<std::string, std::int32_t> numbers{};
};

// An image or a category.
struct Listed {
  CocoEntry::Value id;
  std::vector<std::string> names{};
};

// Sorts them, and numbers their ids.
Listing by_id(std::vector<Listed>& all);

// Adds lookup by name. An id takes precedence over a name, and ambiguous names are dropped.
void add_names(const std::vector<Listed>& all, Listing& listing);

struct Annotations {
  Listing images{};
  Listing categories{};
  std::vector<Annotation> objects{};  // In the file's order. At least one is not ignored.
  // Ids that annotations use but the file does not list. Those annotations are left out.
  std::set<std::string> unlisted_images{};
  std::set<std::string> unlisted_categories{};
  // A folder of labels need not list an image or a class without objects, and has no extensions.
  bool is_label_folder = false;
};

// Whether an area is within COCO's "all" size range.
inline bool is_scored_area(double area) { return area >= 0 && area <= 1e10; }

// Throws std::invalid_argument.
Annotations parse_annotations(std::string_view text);

}  // namespace nms::harness
