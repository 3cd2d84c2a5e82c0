// The benchmark loop for one input: check, time, and check again.
#pragma once

#include <span>
#include <vector>

#include "harness/timing/sampler.hpp"
#include "harness/trial.hpp"

namespace nms::harness {

// Checks each contender, times the correct ones with their samples interleaved, and checks those
// again. Returns one result per contender, in order.
std::vector<reports::Result> run_contest(const reports::Task& task,
                                         std::span<const Contender> contenders, Sampler& sampler);

}  // namespace nms::harness
