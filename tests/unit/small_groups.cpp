// cpu-tuned's paths for a few rows, and its Soft-NMS without a tree, on every instruction set.
#include <array>
#include <limits>

#include "tests/support/simd_targets.hpp"
#include "tests/support/variants.hpp"

namespace nms::test {
namespace {

template <class T>
void expect_reference_bits(const Set<T>& set, Rule rule) {
  if (rule.variant.decays() && !(rule.score_min >= 0)) rule.score_min = 0;
  if (meets_quirk(set, rule)) return;
  INFO(name_of(rule.variant) << " on " << describe(set.view().shape(), rule));
  const Kept<T> expected = score(find_algorithm("cpu-reference"), set, rule);
  on_each_simd_target([&] {
    const Kept<T> answer = score(find_algorithm("cpu-tuned"), set, rule);
    expect_same(expected.rows, answer.rows);
    CHECK((expected.scores == answer.scores));
  });
}

template <class T>
Set<T> any_scene(std::int32_t count, Random& random) {
  constexpr std::array kScenes = {"pile", "clustered", "ties", "nested", "chain", "uniform"};
  const std::size_t choice = random.below(kScenes.size() + 1);
  Set<T> set = choice < kScenes.size() ? generated<T>(kScenes[choice], count, random.below(1000))
                                       : extreme_boxes<T>(count, random);
  if (random.below(3) == 0) add_oddities(set, random);
  if (random.below(2) == 0) add_groups(set, 3, 1, random);
  set.images.clear();
  return set;
}

TEMPLATE_TEST_CASE("every count of a few rows gives the reference's rows", "", float, double) {
  Random random(71);
  for (int round = 0; round < 20 * 66; ++round) {
    const Set<TestType> set = any_scene<TestType>(1 + round % 66, random);
    Rule rule = random_rule(set.size(), random);
    if (random.below(3) == 0) rule.convention = random_convention(random);
    if (random.below(3) == 0) rule.convention.higher_row_first = true;
    expect_reference_bits(set, rule);
  }
}

TEMPLATE_TEST_CASE("up to eight rows give the reference's bits under every rule", "", float,
                   double) {
  Random random(72);
  for (const Variant& variant : every_other_rule()) {
    for (int round = 0; round < 40; ++round) {
      const auto set = suited_to(variant, any_scene<TestType>(1 + round % 8, random), random);
      expect_reference_bits(set, random_rule_of(variant, set.size(), random));
    }
  }
}

TEMPLATE_TEST_CASE("Soft-NMS by bounds gives the reference's bits", "", float, double) {
  Random random(73);
  for (int round = 0; round < 400; ++round) {
    const Set<TestType> set =
        any_scene<TestType>(1 + random.below(round % 5 == 0 ? 900 : 90), random);
    const Variant variant{round % 2 == 0 ? RuleKind::soft_linear : RuleKind::soft_gaussian};
    expect_reference_bits(set, random_rule_of(variant, set.size(), random));
  }
}

// Without a floor, a pile's scores fall through the denormal numbers to 0.
TEMPLATE_TEST_CASE("Soft-NMS's bounds hold for scores and sigmas of any size", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  Random random(74);
  for (const TestType scale :
       {Limits::min(), TestType{1}, Limits::max(), Limits::infinity(), TestType{0}}) {
    for (const double sigma : {0.0, 1e-300, 1e-3, 0.1, 0.5, 1e6, 1e300}) {
      Set<TestType> set = generated<TestType>("pile", 150, random.below(1000));
      for (std::int32_t row = 0; row < set.size(); ++row) {
        if (row % 4 != 0) set.scores[row] *= scale;
        if (row % 9 == 8) set.boxes[row] = set.boxes[row - 1];
      }
      Rule rule{.score_min = 0, .variant = {.kind = RuleKind::soft_linear, .score_floor = 0}};
      if (sigma > 0) rule.variant = {RuleKind::soft_gaussian, sigma, 0};
      for (const bool lists_zeros : {false, true}) {
        rule.convention.keep_score_min = lists_zeros;
        expect_reference_bits(set, rule);
      }
    }
  }
}

TEMPLATE_TEST_CASE("an infinite score is listed unless the floor rounds to infinity", "", float,
                   double) {
  for (const std::int32_t count : {1, 7, 100}) {
    Set<TestType> set = generated<TestType>("clustered", count);
    set.scores.front() = std::numeric_limits<TestType>::infinity();
    for (const RuleKind kind : {RuleKind::soft_linear, RuleKind::soft_gaussian, RuleKind::matrix}) {
      for (const double floor : {1e39, double{std::numeric_limits<TestType>::max()}}) {
        Rule rule{.variant = {.kind = kind, .score_floor = floor}};
        for (const bool lists_floor : {false, true}) {
          rule.convention.keep_score_min = lists_floor;
          expect_reference_bits(set, rule);
        }
      }
    }
  }
}

TEMPLATE_TEST_CASE("scores too close for Soft-NMS's bounds give the reference's bits", "", float,
                   double) {
  Set<TestType> set = generated<TestType>("pile", 300);
  set.scores.assign(set.size(), 1);
  expect_reference_bits(set, {.variant = {RuleKind::soft_gaussian, 1e6}});
}

}  // namespace
}  // namespace nms::test
