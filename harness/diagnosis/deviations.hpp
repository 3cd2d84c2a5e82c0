// The catalogue of known conventions and faults that diagnosis can name. See docs/checking.md.
#pragma once

#include "harness/diagnosis/model.hpp"

namespace nms::harness {

inline constexpr const char* kFastNms = "Fast NMS";
inline constexpr const char* kNothingSuppressed = "nothing was suppressed";
inline constexpr const char* kOutputOrder = "output order";
inline constexpr const char* kTieOrder = "tie order";
inline constexpr const char* kUndecayedScores = "undecayed scores";

// The detail of an output order that no deviation gives.
inline constexpr const char* kUnknownOrder = "the rows are right, in another order (--any-order)";

// The deviations that could change this test case's answer. Conventions are flipped from its rule.
std::vector<Deviation> known_deviations(const TestCase& test_case);

// Those of them that change the policy, the measure, the angles or their parameters.
std::vector<Deviation> rule_deviations(const Rule& rule);

// Those of them that change how rows are ranked or listed, and not which pairs conflict.
std::vector<Deviation> ranking_and_listing_faults(const TestCase& test_case);

// The implementation uses this threshold, whichever it is given.
Deviation fixed_threshold(double threshold);

// Under plain greedy NMS, finds another threshold of at most two decimals that suits `answer`.
std::optional<Deviation> fitted_threshold(const TestCase& test_case, const Rows& answer);

// The caps, score filter, score floor or padding that might turn `modelled` into `answer`.
std::vector<Deviation> fitted_deviations(const TestCase& test_case, const Answer& modelled,
                                         const Answer& answer);

}  // namespace nms::harness
