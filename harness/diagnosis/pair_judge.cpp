#include "harness/diagnosis/pair_judge.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/convention.hpp"

namespace nms::harness {
namespace {

// Caps the IoU error excused as input rounding, which grows large far from the origin.
constexpr double kMaxInputError = 1e-4;

template <class T>
Box<T> as_in(const TypedRule<T>& /*rule*/, const Box<double>& box) {
  return {static_cast<T>(box.x1), static_cast<T>(box.y1), static_cast<T>(box.x2),
          static_cast<T>(box.y2)};
}

std::variant<TypedRule<float>, TypedRule<double>> typed_rule(const TestCase& test_case) {
  if (test_case.type == FloatType::f64) return TypedRule<double>(test_case.rule);
  return TypedRule<float>(test_case.rule);
}

}  // namespace

PairJudge::PairJudge(const TestCase& prepared)
    : test_case_(prepared),
      rule_(typed_rule(prepared)),
      threshold_(rounded(prepared.rule.iou_threshold, prepared.type)) {
  const TypedRule<double> rule(prepared.rule);
  const bool is_local =
      rule.pair.needs_intersection() && !quirk_in(prepared.set.view(), prepared.rule);
  reach_ = is_local ? rule.pair.pad : INFINITY;
}

Box<double> PairJudge::box(std::int32_t row) const {
  const Box<double>& given = test_case_.set.boxes[row];
  return test_case_.rule.convention.repair_corners ? with_ordered_corners(given) : given;
}

double PairJudge::iou(std::int32_t a, std::int32_t b) const {
  const auto in_type = [&](const auto& rule) -> double {
    const auto side = [&](auto low, auto high) { return rule.pair.side(low, high); };
    return areas_of(as_in(rule, box(a)), as_in(rule, box(b)), side).iou() + 0.0;
  };
  return std::visit(in_type, rule_);
}

bool PairJudge::conflict(std::int32_t a, std::int32_t b) const {
  const auto in_type = [&](const auto& rule) {
    const auto first = as_in(rule, box(a));
    const auto second = as_in(rule, box(b));
    return rule.pair.conflict(first, second) || rule.conflict_as_empty(first, second);
  };
  return std::visit(in_type, rule_);
}

// The tolerance has two parts. The IoU formula's roundings contribute a few epsilons. Parsing into
// another type moves each coordinate by half an ulp, which matters relative to the intersection.
bool PairJudge::is_at_threshold(std::int32_t a, std::int32_t b) const {
  const double overlap = iou(a, b);
  const double distance = std::abs(overlap - threshold_);
  if (!(overlap > 0 && distance < 2 * kMaxInputError)) return false;
  const Box<double> first = box(a);
  const Box<double> second = box(b);
  const auto leverage = [&](double Box<double>::*low, double Box<double>::*high) {
    const double from = std::max(first.*low, second.*low);
    const double to = std::min(first.*high, second.*high);
    return std::max(std::abs(from), std::abs(to)) /
           (to - from + (test_case_.rule.convention.plus_one ? 1 : 0));
  };
  const double epsilon =
      test_case_.type == FloatType::f64 ? Scalar<double>::kEpsilon : Scalar<float>::kEpsilon;
  const double levers =
      leverage(&Box<double>::x1, &Box<double>::x2) + leverage(&Box<double>::y1, &Box<double>::y2);
  return distance <=
         4 * epsilon * overlap + std::min(2 * epsilon * levers * overlap, kMaxInputError);
}

}  // namespace nms::harness
