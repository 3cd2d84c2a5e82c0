// Box NMS as a kind of problem for the harness.
#pragma once

#include <string>
#include <vector>

#include "harness/contestants/contestant.hpp"

namespace nms::harness {

template <class T>
reports::Task box_task(const std::string& dataset, const datasets::BoxSet<T>& set,
                       const BoxOptions& options);

// `set` must outlive the contenders, and they their trials.
template <class T>
std::vector<Contender> box_contenders(const Contestants& contestants,
                                      const datasets::BoxSet<T>& set, const BoxOptions& options,
                                      const Assess<T>& assess = {});

}  // namespace nms::harness
