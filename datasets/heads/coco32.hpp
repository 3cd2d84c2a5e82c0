// The recorded head. datasets/recorded/README.md says where it is from.
#pragma once

#include "datasets/heads/head_writer.hpp"

namespace nms::datasets {

inline constexpr HeadSizes kCoco32 = {32, 8400, 80};

// The file holds only the entries that score above 0.0005. This writes the dense head of `images`
// images, from `first_image`.
void expand_coco32(std::int32_t first_image, std::int32_t images, HeadWriter& writer);

}  // namespace nms::datasets
