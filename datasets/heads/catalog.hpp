// Finds a head by the name that a user types. docs/data.md lists the forms.
#pragma once

#include <string>
#include <string_view>

#include "datasets/heads/head_set.hpp"
#include "datasets/read_options.hpp"

namespace nms::datasets {

struct BuiltInHead {
  std::string_view name;
  std::string_view summary;
  Layout layout = Layout::yolov8;  // Unless --head gives another.
};

// The recorded head, and then the generators.
std::span<const BuiltInHead> built_in_heads();

// Whether it is one of those, with any parameters.
bool is_built_in_head(const std::string& name);

// One of those, or an .npy or .npz file. Without `type` it is float32, or a file's own. Throws
// std::invalid_argument, naming the head and the cause.
HeadSet load_head(const std::string& name, std::uint64_t seed, const ReadOptions& options,
                  std::optional<HeadType> type);

}  // namespace nms::datasets
