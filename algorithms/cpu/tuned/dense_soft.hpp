// Soft-NMS without a tree, for a small group or a pile.
#pragma once

#include "algorithms/cpu/tuned/group.hpp"

namespace nms::cpu {

// Costs picks x boxes. Takes only Soft-NMS on the IoU of axis-aligned boxes, and returns false for
// any other rule. Also returns false, with only some picks marked, once the tree looks faster.
template <class T>
bool decay_densely(const RankedGroup<T>& group, const RuleContext<T>& context, Scratch scratch);

}  // namespace nms::cpu
