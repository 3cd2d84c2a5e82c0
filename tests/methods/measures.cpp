// Every measure under every policy, on both shapes. tests/python holds them against outside
// implementations.
#include "tests/support/variants.hpp"

namespace nms::test {

// Linear Soft-NMS at a threshold of 0 leaves the second box 1 less the overlap.
TEMPLATE_TEST_CASE("each measure gives the values worked by hand", "", float, double) {
  using T = TestType;
  const auto expect = [](const char* name, const Set<T>& pair, double overlap) {
    INFO(name);
    Rule rule{.iou_threshold = 0, .variant = find_rule(std::string("soft-linear+") + name)};
    rule.variant.score_floor = 0;
    const std::vector<T> scores = score(variant_method(), pair, rule).scores;
    CHECK(std::abs((scores.size() == 2 ? 1 - scores[1] : 1) - overlap) < 1e-6);
  };
  const Set<T> nested{{{0, 0, 20, 20}, {2, 2, 9, 9}}, {2, 1}};
  const Set<T> half_inside{{{0, 0, 20, 20}, {16, 0, 24, 4}}, {2, 1}};
  expect("iou", nested, 49.0 / 400);
  expect("ios", nested, 1);
  expect("ios", half_inside, 0.5);
  expect("diou", nested, 49.0 / 400 - 40.5 / 800);
  expect("diou", half_inside, 0);  // The penalty is larger than the IoU.

  // Equal boxes, d apart along their width w, have the Bhattacharyya distance 1.5 d^2 / w^2.
  const auto probiou = [](double distance) { return 1 - std::sqrt(1 - std::exp(-distance)); };
  const Set<T> apart{{{0, 0, 10, 4}, {12, 0, 22, 4}}, {2, 1}};
  expect("probiou", apart, probiou(1.5 * 1.44));
  expect("ios", apart, 0);

  const Set<T> crossed{{{50, 50, 80, 20}, {50, 50, 80, 20}}, {2, 1}, {}, {}, {30, 120}};
  expect("iou+rotated", crossed, 400.0 / 2800);
  expect("ios+rotated", crossed, 400.0 / 1600);
  expect("diou+rotated", crossed, 400.0 / 2800);
  expect("probiou+rotated", crossed, probiou(std::log(6800.0 / 3200)));
}

TEST_CASE("a nested or equal rotated box has an IoS of exactly 1") {
  Random random(73);
  Rule rule{.iou_threshold = 1, .variant = find_rule("greedy+ios+rotated")};
  rule.convention.suppress_at_threshold = true;
  for (int round = 0; round < 40; ++round) {
    const double angle = random.below(3600) / 10.0;
    const Box<double> outer{100.3, 200.7, 80.1, 70.9};
    const Set<double> set{
        {outer, {103.1, 198.2, 6.3, 5.1}, outer}, {3, 2, 1}, {}, {}, {angle, 7.0 * round, angle}};
    CHECK(score(variant_method(), set, rule).rows == Rows{0});
  }
}

TEST_CASE("a sliver thinner than float64's rounding has its true IoS, in either order") {
  const auto kept = [](Box<float> a, float a_angle, Box<float> b, float b_angle, double threshold) {
    const Rule rule = rule_of(find_rule("fast+ios+rotated"), threshold);
    const Rows rows =
        solve(variant_method(), Set<float>{{a, b}, {2, 1}, {}, {}, {a_angle, b_angle}}, rule);
    CHECK(solve(variant_method(), Set<float>{{b, a}, {2, 1}, {}, {}, {b_angle, a_angle}}, rule) ==
          rows);
    return rows.size();
  };
  for (int degrees = 1; degrees < 40; ++degrees) {
    const auto angle = static_cast<float>(degrees);
    const Box<float> sliver{50, 0, 20, 1e-30F};
    CHECK(kept(sliver, angle, {49, 0, 30, 1e-19F}, -angle, 0.01) == 2);
    // The sliver's centre lies on a side of the square.
    CHECK(kept(sliver, angle, {0, 0, 100, 100}, 0, 0.49) == 1);
    CHECK(kept(sliver, angle, {0, 0, 100, 100}, 0, 0.51) == 2);
  }
}

TEMPLATE_TEST_CASE("every measure holds under every policy, on both shapes", "", float, double) {
  Random random(71);
  for (const Variant& variant : every_other_rule()) {
    for (const auto& [generator, count] :
         {std::pair{"pile", 40}, {"clustered", 400}, {"scales", 400}}) {
      Set<TestType> set = generated<TestType>(generator, count, random.bits());
      add_groups(set, 1 + random.below(2), 1 + random.below(2), random);
      if (random.below(2) == 0) add_oddities(set, random);
      expect_right(suited_to(variant, set, random), random_rule_of(variant, count, random));
    }
    expect_right(suited_to(variant, extreme_boxes<TestType>(150, random), random),
                 rule_of(variant, random.below(2) == 0 ? 0.2 : 0.6));
  }
}

// Ultralytics' epsilon makes small boxes overlap at many times their size.
TEST_CASE("ProbIoU holds on boxes from 0 to 1, and on points") {
  const Rule rule = rule_of(find_rule("fast+probiou"), 0.7);
  const Set<float> small{{{0, 0, 0.01, 0.01}, {0.2, 0, 0.21, 0.01}, {0.9, 0, 0.91, 0.01}},
                         {3, 2, 1}};
  CHECK(solve(variant_method(), small, rule) == Rows{0, 2});
  const Set<float> points{{{0, 0, 0, 0}, {-5, -5, 5, 5}, {1e30, 9, 1e30, 9}}, {3, 2, 1}};
  CHECK(solve(variant_method(), points, rule) == Rows{0, 1});
}

TEST_CASE("each kernel for a measure holds on a small input", "[sanitize]") {
  Random random(72);
  for (const char* name :
       {"greedy+ios", "fast+probiou+rotated", "soft-gaussian+rotated", "matrix+ios"}) {
    Set<float> set = generated("clustered", 200);
    add_groups(set, 2, 2, random);
    add_oddities(set, random);
    expect_right(suited_to(find_rule(name), set, random), rule_of(find_rule(name)));
  }
}

}  // namespace nms::test
