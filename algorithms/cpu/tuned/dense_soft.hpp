// Soft-NMS without a tree, for a small group or a pile.
#pragma once

#include "algorithms/cpu/tuned/group.hpp"

namespace nms::cpu {

// Costs picks x boxes. Returns false, with only some of the picks marked, once the tree looks
// faster. So it does at once for another policy, measure or shape.
template <class T>
bool decay_densely(const RankedGroup<T>& group, const RuleContext<T>& context, Scratch scratch);

}  // namespace nms::cpu
