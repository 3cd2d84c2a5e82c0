// Seeded heads. The same arguments give the same numbers on every platform.
#pragma once

#include "datasets/heads/head_writer.hpp"

namespace nms::datasets {

// The anchors lie on three grids with strides of 8, 16 and 32 px, so 8,400 cover 640 x 640 px. A
// trained head has an object for every 1,000 anchors, which the anchors near its centre predict,
// and elsewhere no score above 0.001. In an untrained head every score is above 0.25.
void generate_head(const HeadSizes& sizes, bool is_trained, std::uint64_t seed, HeadWriter& writer);

}  // namespace nms::datasets
