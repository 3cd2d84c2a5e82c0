// What tables and charts need to know of the kinds of problem.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reports/report.hpp"

namespace nms::reports {

// The words for a problem's input and answer, such as "boxes" and "kept".
struct Nouns {
  const char* input;
  const char* answer;
};

Nouns nouns_of(const std::string& problem);

// In order of first appearance.
std::vector<std::string> problems_of(const std::vector<const Task*>& tasks);

// Its boxes, anchors or samples; 0 if it has none of those.
std::int64_t size_of(const Task& task);

// Such as "4,386" or "512x512"; empty if it has no size.
std::string size_text(const Task& task);

// Such as " (92%)": how much of the machine's copy bandwidth a GPU method reaches on edge maps.
// Empty for any other result.
std::string bandwidth_share_text(const Result& result, const Machine& machine);

// The sentence that explains those shares.
std::string bandwidth_legend(const Machine& machine);

}  // namespace nms::reports
