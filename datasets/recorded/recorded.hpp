#pragma once

#include <span>
#include <string_view>

namespace nms::datasets {

struct Recorded {
  std::string_view name;
  std::string_view npz;  // The file's bytes.
};

std::span<const Recorded> recorded_sets();

}  // namespace nms::datasets
