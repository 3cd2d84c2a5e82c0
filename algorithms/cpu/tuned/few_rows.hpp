// Whole calls on one image of a few rows, where sorting and grouping would cost more than the tests
// that they save. Each needs no workspace. It returns false, having written nothing, if the call
// has too many rows, several images, or a rule that it does not take.
#pragma once

#include "algorithms/algorithm.hpp"

namespace nms::cpu {

// Plain greedy NMS on a few dozen rows.
template <class T>
bool suppress_few_rows(const Call<T>& call);

// Greedy NMS and Soft-NMS under any measure.
template <class T>
bool pick_from_handful(const Call<T>& call);

}  // namespace nms::cpu
