#pragma once

#include <span>
#include <string>
#include <vector>

#include "algorithms/algorithm.hpp"
#include "algorithms/edges/algorithm.hpp"
#include "algorithms/heads/detect.hpp"

namespace nms::harness {

// The nms-bench program over any lists of algorithms. `arguments` leaves out the program's name.
// Returns the exit status. `run --processes` starts the calling program again with these arguments.
int run_cli(const std::vector<std::string>& arguments, std::span<const Algorithm> algorithms,
            std::span<const EdgeAlgorithm> edge_algorithms = {},
            std::span<const HeadAlgorithm> head_algorithms = {});

}  // namespace nms::harness
