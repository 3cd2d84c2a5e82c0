// A head to its detections, as a kind of problem for the harness.
#pragma once

#include <string>
#include <vector>

#include "harness/contestants/contestant.hpp"
#include "harness/heads/problem.hpp"

namespace nms::harness {

std::string head_sha256(const datasets::HeadSet& set);

reports::Task head_task(const std::string& dataset, const std::string& sha256,
                        const HeadProblem& problem);

// The methods, and then those of `others` that may take a head.
std::vector<Contender> head_contenders(std::span<const HeadAlgorithm> methods,
                                       const Contestants& others,
                                       const std::shared_ptr<const HeadProblem>& problem);

}  // namespace nms::harness
