// A complete check that does not compute the answer. Exactly one list is in rank order, holds no
// conflict, and has a kept, higher-ranked suppressor for every filtered-in row that it lacks: by
// induction over the ranks, the greedy one.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "algorithms/rule.hpp"

namespace nms::harness {

// Why `rows` is not the answer before the caps; nothing if it is.
template <class T>
std::optional<std::string> fault_in_uncapped(BoxInput<T> input, const Rule& rule,
                                             std::span<const std::int32_t> rows);

template <class T>
std::vector<std::int32_t> apply_caps(BoxInput<T> input, const Rule& rule,
                                     std::span<const std::int32_t> uncapped);

}  // namespace nms::harness
