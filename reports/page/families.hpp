// The cases that one curve goes through.
#pragma once

#include "reports/page/survey.hpp"

namespace nms::reports {

// Cases that differ in one respect.
struct Family {
  std::string label;
  std::vector<const Case*> cases;
};

// The data set's name without its size. Empty if no generator could have that name.
std::string generator_of(const Task& task);

// Whether it is a generator with a size, as those of a sweep are.
bool is_sized(const Task& task);

// One generator at several sizes, the smallest first.
std::vector<Family> growth_families(const Survey& survey);

// One input at several thresholds, or several inputs of one size.
std::vector<Family> overlap_families(const Survey& survey);

// The measure of overlap, which any report yields. It is 0 for a case that has none: without an
// exact answer, under another rule than greedy, or with rows that a filter or a cap removed.
double boxes_per_kept(const Case& one);

}  // namespace nms::reports
