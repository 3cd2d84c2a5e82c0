// Adapts edge NMS methods to the harness's Task and Contender types.
#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "harness/edges/prepared_call.hpp"
#include "harness/trial.hpp"

namespace nms::harness {

struct EdgeOptions {
  EdgeRule rule{};
  bool compact = false;  // The list instead of the maps.
  bool transfers = false;
  std::uint64_t max_workspace = std::numeric_limits<std::uint64_t>::max();
};

template <class T>
reports::Task edge_task(const std::string& dataset, const datasets::PlaneSet<T>& set,
                        const EdgeOptions& options);

// `set` must outlive the contenders and their trials.
template <class T>
std::vector<Contender> edge_contenders(std::span<const EdgeAlgorithm> algorithms,
                                       const datasets::PlaneSet<T>& set,
                                       const EdgeOptions& options);

}  // namespace nms::harness
