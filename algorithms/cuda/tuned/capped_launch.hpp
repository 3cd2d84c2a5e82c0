// When and how the capped path runs. It has one kernel for every convention.
#pragma once

#include <cstddef>

#include "algorithms/algorithm.hpp"

namespace nms::cuda::tuned {

// What the path may take from the front of the workspace.
template <class T>
std::size_t capped_bytes(const Shape& shape, const TypedRule<T>& rule);

// Launches the path if it suits the call. Returns where it will say whether it has written the
// answer, or null if it was not launched.
template <class T>
const int* try_capped(Call<T>& call);

}  // namespace nms::cuda::tuned
