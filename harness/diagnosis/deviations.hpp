// The catalogue of known conventions and faults that diagnosis can name. See docs/checking.md.
#pragma once

#include "harness/diagnosis/model.hpp"

namespace nms::harness {

inline constexpr const char* kFastNms = "Fast NMS";
inline constexpr const char* kNothingSuppressed = "nothing was suppressed";

// The deviations that could change this test case's answer. Conventions are flipped from its rule.
std::vector<Deviation> known_deviations(const TestCase& test_case);

// Those of them that change how rows are ranked or listed, and not which pairs conflict.
std::vector<Deviation> ranking_and_listing_faults(const TestCase& test_case);

// Finds another IoU threshold, of at most two decimals, that is consistent with `answer`.
std::optional<Deviation> fitted_threshold(const TestCase& test_case, const Rows& answer);

// The caps, score filter or padding that might turn `modelled` into `answer`.
std::vector<Deviation> fitted_deviations(const TestCase& test_case, const Rows& modelled,
                                         const Rows& answer);

}  // namespace nms::harness
