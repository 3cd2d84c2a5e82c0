#pragma once

#include <span>
#include <vector>

#include "harness/timing/sampler.hpp"
#include "harness/trial.hpp"

namespace nms::harness {

// Checks each contender, times those that were right, interleaved, and checks them again.
// Gives one result for each, in order.
std::vector<reports::Result> run_contest(const reports::Task& task,
                                         std::span<const Contender> contenders, Sampler& sampler);

}  // namespace nms::harness
