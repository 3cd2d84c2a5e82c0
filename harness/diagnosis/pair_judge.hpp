// Tests whether two rows conflict under the rule, and whether rounding could change that.
#pragma once

#include <variant>

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

class PairJudge {
 public:
  // `prepared` must outlive the judge. Classes and images are left to the caller.
  explicit PairJudge(const TestCase& prepared);

  double threshold() const { return threshold_; }

  // In the test case's own type.
  double iou(std::int32_t a, std::int32_t b) const;
  bool conflict(std::int32_t a, std::int32_t b) const;
  bool is_at_threshold(std::int32_t a, std::int32_t b) const;

  // Boxes that lie further apart than this never conflict.
  double reach() const { return reach_; }

 private:
  Box<double> box(std::int32_t row) const;

  const TestCase& test_case_;
  std::variant<TypedRule<float>, TypedRule<double>> rule_;
  double threshold_;
  double reach_;
};

}  // namespace nms::harness
