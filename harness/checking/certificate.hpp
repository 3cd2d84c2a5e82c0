// Verifies a greedy NMS answer without computing it. The list must be in rank order and free of
// conflicts. Every other row that passes the filters must have a kept, higher-ranked suppressor. By
// induction over the ranks, only the greedy answer meets these conditions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "algorithms/rule.hpp"

namespace nms::harness {

// Checks `rows` as the answer before max_per_class and max_out. Returns the reason if it is wrong.
template <class T>
std::optional<std::string> fault_in_uncapped(BoxInput<T> input, const Rule& rule,
                                             std::span<const std::int32_t> rows);

template <class T>
std::vector<std::int32_t> apply_caps(BoxInput<T> input, const Rule& rule,
                                     std::span<const std::int32_t> uncapped);

}  // namespace nms::harness
