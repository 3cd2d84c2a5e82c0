// Rotated detections before NMS, as on aerial images.
#pragma once

#include "datasets/synthetic/box_scene.hpp"

namespace nms::datasets {

// Angles are in degrees, clockwise with y down.
void aerial(BoxScene& scene);

// The same rows without angles, each as the axis-aligned box around it.
BoxSet<float> axis_aligned_around(BoxSet<float> set);

}  // namespace nms::datasets
