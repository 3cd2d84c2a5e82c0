#pragma once

#include <span>
#include <string_view>

#include "algorithms/algorithm.hpp"
#include "algorithms/edges/algorithm.hpp"
#include "algorithms/heads/detect.hpp"

namespace nms {

// Every built-in method for boxes, and for edges, those that cannot run here included.
std::span<const Algorithm> algorithms();
std::span<const EdgeAlgorithm> edge_algorithms();
std::span<const HeadAlgorithm> head_algorithms();

// Throws std::invalid_argument, listing the names, if there is none of this name.
const Algorithm& find_algorithm(std::string_view name,
                                std::span<const Algorithm> among = algorithms());
const EdgeAlgorithm& find_edge_algorithm(std::string_view name,
                                         std::span<const EdgeAlgorithm> among = edge_algorithms());
const HeadAlgorithm& find_head_algorithm(std::string_view name);

}  // namespace nms
