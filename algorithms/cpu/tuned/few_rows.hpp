// Plain greedy NMS in SIMD on a few dozen rows, where sorting and grouping would cost more than the
// tests that they save. It needs no workspace.
#pragma once

#include "algorithms/algorithm.hpp"

namespace nms::cpu {

// Answers the whole call. Returns false, having written nothing, if it has too many rows, several
// images, or another rule.
template <class T>
bool suppress_few_rows(const Call<T>& call);

}  // namespace nms::cpu
