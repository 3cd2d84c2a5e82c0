#pragma once

#include <span>
#include <string_view>

namespace nms::datasets {

struct Recorded {
  std::string_view name;
  std::string_view npz;  // The file's bytes.
};

std::span<const Recorded> recorded_sets();

// The bytes of coco32.npz.
std::string_view recorded_head();

}  // namespace nms::datasets
