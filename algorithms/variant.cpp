#include "algorithms/variant.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "algorithms/find_named.hpp"
#include "algorithms/measures/registry.hpp"
#include "algorithms/require.hpp"

namespace nms {
namespace {

struct NamedRule {
  const char* name;
  Policy policy;
  const char* measure = nullptr;
  bool rotated = false;
};

// In the order of RuleKind.
constexpr auto kNamedRules = std::to_array<NamedRule>({
    {"greedy", Policy::greedy},
    {"soft-linear", Policy::soft_linear},
    {"soft-gaussian", Policy::soft_gaussian},
    {"fast", Policy::fast},
    {"matrix", Policy::matrix},
    {"diou", Policy::greedy, "diou"},
    {"rotated", Policy::greedy, nullptr, true},
});

const NamedRule& row_of(RuleKind kind) { return kNamedRules.at(static_cast<std::size_t>(kind)); }

}  // namespace

std::span<const Measure::Traits> Measure::all() { return measures::All::kTraits; }

Measure::Measure(const char* name)
    : index_(static_cast<int>(&find_named("measure", name, all()) - all().data())) {}

Policy Variant::policy() const { return row_of(kind).policy; }

Measure Variant::chosen_measure() const {
  const char* const own = row_of(kind).measure;
  return own != nullptr ? Measure(own) : measure.value_or(Measure());
}

BoxShape Variant::shape() const {
  return rotated || row_of(kind).rotated ? BoxShape::rotated : BoxShape::axis_aligned;
}

Variant Variant::without_idle_parameters() const {
  Variant own{.kind = kind, .rotated = rotated};
  if (row_of(own.kind).measure == nullptr) own.measure = measure;
  const bool is_matrix = own.policy() == Policy::matrix;
  own.linear_kernel = is_matrix && linear_kernel;
  if (own.policy() == Policy::soft_gaussian || (is_matrix && !linear_kernel)) own.sigma = sigma;
  if (own.changes_scores()) own.score_floor = score_floor;
  if (own.chosen_measure().traits().takes_beta) own.beta = beta;
  own.radians = own.is_rotated() && radians;
  own.counter_clockwise = own.is_rotated() && counter_clockwise;
  own.degrees = own.is_rotated() && degrees;
  return own;
}

std::span<const Variant> named_rules() {
  static const std::vector<Variant> variants = [] {
    std::vector<Variant> all;
    all.reserve(kNamedRules.size());
    for (const NamedRule& row : kNamedRules) all.push_back(find_rule(row.name));
    return all;
  }();
  return variants;
}

std::string name_of(const Variant& variant) {
  const Measure measure = variant.chosen_measure();
  for (const Variant& named : named_rules()) {
    if (named.policy() == variant.policy() && named.chosen_measure() == measure &&
        named.shape() == variant.shape()) {
      return row_of(named.kind).name;
    }
  }
  std::string name = std::ranges::find(kNamedRules, variant.policy(), &NamedRule::policy)->name;
  if (measure != Measure()) name.append("+").append(measure.traits().name);
  return variant.is_rotated() ? name + "+rotated" : name;
}

Variant find_rule(std::string_view name) {
  constexpr std::string_view kRotated = "+rotated";
  require(name.find("+rotated+") == std::string_view::npos,
          "a rule's name is POLICY+MEASURE+rotated, in that order");
  Variant variant{.rotated = name.ends_with(kRotated)};
  if (variant.rotated) name.remove_suffix(kRotated.size());
  if (const std::size_t plus = name.find('+'); plus != std::string_view::npos) {
    variant.measure = std::string(name.substr(plus + 1)).c_str();
    name = name.substr(0, plus);
  }
  if (std::ranges::count(Measure::all(), name, &Measure::Traits::name) > 0 &&
      std::ranges::count(kNamedRules, name, &NamedRule::name) == 0)
    throw std::invalid_argument(std::string(name) +
                                " is not a rule; give it as --measure (measure=)");
  const auto& row = find_named<NamedRule>("rule", name, kNamedRules);
  if (row.measure != nullptr && variant.measure.value_or(row.measure) != Measure(row.measure))
    throw std::invalid_argument(std::string(row.name) +
                                " names its own measure, and takes no other");
  variant.kind = static_cast<RuleKind>(&row - kNamedRules.data());
  return variant;
}

}  // namespace nms
