#include "algorithms/variant.hpp"

#include <stdexcept>
#include <string>

namespace nms {

const char* name_of(RuleKind kind) {
  constexpr std::array kNames = {"greedy", "soft-linear", "soft-gaussian", "fast",
                                 "matrix", "diou",        "rotated"};
  return kNames.at(static_cast<std::size_t>(kind));
}

RuleKind find_rule_kind(std::string_view name) {
  std::string names;
  for (const RuleKind kind : kRuleKinds) {
    if (name == name_of(kind)) return kind;
    names += (names.empty() ? "" : ", ") + std::string(name_of(kind));
  }
  throw std::invalid_argument("unknown rule '" + std::string(name) + "'; choose from " + names);
}

Variant Variant::as(RuleKind other) const {
  Variant own{other};
  own.linear_kernel = other == RuleKind::matrix && linear_kernel;
  if (other == RuleKind::soft_gaussian || (other == RuleKind::matrix && !linear_kernel)) {
    own.sigma = sigma;
  }
  if (own.changes_scores()) own.score_floor = score_floor;
  if (other == RuleKind::diou) own.beta = beta;
  own.radians = other == RuleKind::rotated && radians;
  own.counter_clockwise = other == RuleKind::rotated && counter_clockwise;
  own.degrees = other == RuleKind::rotated && degrees;
  return own;
}

}  // namespace nms
