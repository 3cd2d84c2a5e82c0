#pragma once

#include <span>
#include <string_view>

#include "algorithms/algorithm.hpp"

namespace nms {

// Every built-in method, those that cannot run here included.
std::span<const Algorithm> algorithms();

// Throws std::invalid_argument, listing the names, if there is none of this name.
const Algorithm& find_algorithm(std::string_view name,
                                std::span<const Algorithm> among = algorithms());

}  // namespace nms
