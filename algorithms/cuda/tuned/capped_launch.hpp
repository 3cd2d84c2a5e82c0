// When and how the capped path runs.
#pragma once

#include <cstddef>

#include "algorithms/algorithm.hpp"

namespace nms::cuda::tuned {

// The workspace for this path and the one that follows it, which needs `bytes`.
template <class T>
std::size_t bytes_with_capped(std::size_t bytes, const Shape& shape, const TypedRule<T>& rule);

// Launches the path if it suits the call. Returns where it will say whether it has written the
// answer, or null if it was not launched. It takes the front of the workspace for that flag.
template <class T>
const int* try_capped(Call<T>& call);

}  // namespace nms::cuda::tuned
