// Greedy NMS and Soft-NMS under any measure, on so few rows that to fill one vector would cost more
// than to test every pair in turn. It needs no workspace.
#pragma once

#include "algorithms/algorithm.hpp"

namespace nms::cpu {

// Answers the whole call. Returns false, having written nothing, if it has too many rows, several
// images, or another rule.
template <class T>
bool pick_by_scalar_tests(const Call<T>& call);

}  // namespace nms::cpu
