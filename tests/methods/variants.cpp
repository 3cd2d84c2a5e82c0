// The rules beside greedy. tests/python holds them against outside implementations.
#include "tests/support/variants.hpp"

#include "datasets/synthetic/generators.hpp"

namespace nms::test {

// Each of the first two overlaps the next by 3/5, and the ends overlap by 1/3.
TEMPLATE_TEST_CASE("each rule gives the values worked by hand", "", float, double) {
  const Set<TestType> set{{{0, 0, 8, 8}, {2, 0, 10, 8}, {4, 0, 12, 8}}, {0.9, 0.8, 0.7}};
  const auto expect = [&](const Rule& rule, const Rows& rows,
                          const std::vector<double>& scores = {}) {
    INFO(name_of(rule.variant));
    const Kept<TestType> answer = score(variant_method(), set, rule);
    REQUIRE(answer.rows == rows);
    REQUIRE(answer.scores.size() == scores.size());
    for (std::size_t i = 0; i < scores.size(); ++i)
      CHECK(std::abs(answer.scores[i] - scores[i]) < 1e-6);
  };
  expect(rule_of(RuleKind::fast), {0});
  expect(rule_of(RuleKind::soft_linear), {0, 2, 1}, {0.9, 0.7, 0.8 * 0.4 * 0.4});
  expect(rule_of(RuleKind::soft_gaussian), {0, 2, 1},
         {0.9, 0.7 * std::exp(-2.0 / 9), 0.8 * std::exp(-1.44)});
  expect(rule_of(RuleKind::matrix), {0, 2, 1},
         {0.9, 0.7 * std::exp(-2.0 / 9), 0.8 * std::exp(-0.72)});
  expect({.variant = {.kind = RuleKind::matrix, .score_floor = 0.33, .linear_kernel = true}},
         {0, 2}, {0.9, 0.7 * 2 / 3});
  expect({.max_out = 2, .variant = {RuleKind::soft_linear}}, {0, 2}, {0.9, 0.7});
  // Neighbours' DIoU is 3/5 - 4/164, which is 0.5756; with beta 1/2 it is 0.4438.
  expect(rule_of(RuleKind::diou, 0.575), {0, 2});
  expect(rule_of(RuleKind::diou, 0.576), {0, 1, 2});
  expect({.iou_threshold = 0.443, .variant = {.kind = RuleKind::diou, .beta = 0.5}}, {0, 2});
  expect({.iou_threshold = 0.444, .variant = {.kind = RuleKind::diou, .beta = 0.5}}, {0, 1, 2});
}

TEMPLATE_TEST_CASE("each rule holds with classes, batches, caps and conventions", "", float,
                   double) {
  Random random(41);
  const auto generators = datasets::generators();
  for (const Variant& variant : other_named_rules()) {
    for (const std::int32_t count :
         {0, 1, 2, 31, 33, 64, 65, 150, 300, 513, 700, 1025, 1500, 2500}) {
      Set<TestType> set = generated<TestType>(
          std::string(generators[random.below(std::ssize(generators))].name), count, random.bits());
      add_groups(set, 1 + random.below(3), 1 + random.below(3), random);
      if (random.below(2) == 0) add_oddities(set, random);
      set = suited_to(variant, set, random);
      expect_right(set, rule_of(variant));
      expect_right(set, random_rule_of(variant, count, random));
    }
  }
}

TEST_CASE("Gaussian decays that each round to nothing may add up") {
  // The last box has an IoU of 4.5e-9 with each of the others, whose weights round to 1.
  Set<double> set;
  for (int row = 0; row < 8; ++row) set.boxes.push_back({1.0 * row, 0, row + 4.5e-4, 1e-3});
  set.boxes.push_back({0, 0, 10, 10});
  set.scores = {9, 8, 7, 6, 5, 4, 3, 2, 1};
  expect_right(set, rule_of(RuleKind::soft_gaussian));
}

TEMPLATE_TEST_CASE("each rule holds at every magnitude", "", float, double) {
  Random random(42);
  for (const Variant& variant : other_named_rules()) {
    for (const double iou : {0.0, 0.2, 0.6, 1.0}) {
      expect_right(suited_to(variant, extreme_boxes<TestType>(1200, random), random),
                   rule_of(variant, iou));
    }
  }
}

TEST_CASE("each rule holds on every generator") {
  Random random(43);
  const std::int32_t count = device_under_test() == Device::cpu ? 1000 : 6000;
  for (const Variant& variant : other_named_rules()) {
    for (const datasets::Generator& generator : datasets::generators()) {
      INFO(generator.name);
      expect_right(suited_to(variant, generated(std::string(generator.name), count), random),
                   rule_of(variant, 0.3));
    }
  }
}

TEST_CASE("Soft-NMS holds on a pile among scattered boxes") {
  for (const std::int32_t stride : {3, 40}) {
    Set<float> set = generated("pile", device_under_test() == Device::cpu ? 600 : 6000);
    for (std::int32_t row = 0; row < set.size(); row += stride) {
      const auto left = static_cast<float>(5000 + 30 * row);
      set.boxes[row] = {left, 0, left + 20, 20};
    }
    for (const RuleKind kind : {RuleKind::soft_linear, RuleKind::soft_gaussian}) {
      expect_right(set, rule_of(kind));
    }
  }
}

// Blocks then finish a round at very different times, so picks overtake other blocks' probes.
TEST_CASE("Soft-NMS gives one answer on a scene of mixed density") {
  const std::int32_t count = device_under_test() == Device::cpu ? 600 : 12'000;
  Set<float> set = generated("clustered", count);
  const Set<float> dense = generated("rpn", count / 3);
  std::copy(dense.boxes.begin(), dense.boxes.end(), set.boxes.begin());
  const Rule rule = rule_of(RuleKind::soft_gaussian);
  expect_right(set, rule);
  const Kept<float> first = score(variant_method(), set, rule);
  for (int repeat = 0; repeat < 20; ++repeat)
    CHECK((score(variant_method(), set, rule).scores == first.scores));
}

TEMPLATE_TEST_CASE("Soft-NMS holds on chains that scores do not follow exactly", "", float,
                   double) {
  Random random(48);
  for (const double noise : {0.0, 0.003, 0.03}) {
    Set<TestType> set = generated<TestType>("chain", 300);
    for (TestType& score : set.scores) score += static_cast<TestType>(random.between(0, noise));
    expect_right(set, rule_of(RuleKind::soft_linear));
    expect_right(set, {.variant = {.kind = RuleKind::soft_gaussian, .sigma = 20}});
    for (TestType& score : set.scores) score = std::ceil(4 * score);
    expect_right(set, rule_of(RuleKind::soft_linear));
  }
}

// Each link may cost a round, and a round is slow under a sanitizer.
TEMPLATE_TEST_CASE("Soft-NMS holds on a short chain", "[sanitize]", float, double) {
  Random random(49);
  Set<TestType> set = generated<TestType>("chain", 40);
  for (TestType& score : set.scores) score += static_cast<TestType>(random.between(0, 0.03));
  expect_right(set, rule_of(RuleKind::soft_linear));
  expect_right(set, {.variant = {.kind = RuleKind::soft_gaussian, .sigma = 20}});
}

TEMPLATE_TEST_CASE("each rule holds on small inputs", "[sanitize]", float, double) {
  Random random(44);
  for (const Variant& variant : other_named_rules()) {
    Set<TestType> set = generated<TestType>("clustered", 200);
    add_groups(set, 2, sizeof(TestType) == sizeof(float) ? 2 : 1, random);
    add_oddities(set, random);
    expect_right(suited_to(variant, set, random),
                 {.top_k = 150, .max_per_class = 20, .max_out = 30, .variant = variant});
  }
  expect_right(generated<TestType>("pile", 400), rule_of(RuleKind::soft_gaussian));
}

TEMPLATE_TEST_CASE("each library's other rules hold, with scores of 0 and nested boxes", "", float,
                   double) {
  Random random(47);
  for (const auto& [library, kind] : {std::pair{"tensorflow", RuleKind::soft_gaussian},
                                      {"opencv", RuleKind::soft_linear},
                                      {"opencv", RuleKind::soft_gaussian},
                                      {"opencv", RuleKind::rotated},
                                      {"mmcv", RuleKind::soft_linear},
                                      {"mmcv", RuleKind::soft_gaussian},
                                      {"mmcv", RuleKind::rotated}}) {
    INFO(library);
    Set<TestType> set;  // Small whole numbers, so that many IoUs equal the threshold.
    for (int row = 0; row < 700; ++row) {
      const auto x = static_cast<TestType>(random.below(60));
      const auto y = static_cast<TestType>(random.below(60));
      set.boxes.push_back({x, y, x + 1 + random.below(10), y + 1 + random.below(10)});
      set.scores.push_back(row % 9 == 0 ? 0 : static_cast<TestType>(random.between(0, 1)));
    }
    set = suited_to({kind}, set, random);
    for (const double iou : {0.0, 0.1, 0.5}) expect_right(set, like(library, rule_of(kind, iou)));
  }
}

TEST_CASE("the laws hold: Fast NMS is a subset of greedy, which rotated at angle 0 equals") {
  Random random(46);
  for (const char* generator : {"clustered", "rpn", "chain", "ties", "scales"}) {
    INFO(generator);
    Set<float> set = generated(generator, 2000);
    add_groups(set, 2, 2, random);
    // Sixteenths keep the centres exact, and this threshold is near no ratio of their areas.
    for (Box<float>& box : set.boxes) {
      for (float* corner : {&box.x1, &box.y1, &box.x2, &box.y2})
        *corner = std::round(*corner * 16) / 16;
    }
    constexpr double kIou = 0.4321987;
    Rows greedy = reference(set, {kIou});
    expect_same(greedy, score(variant_method(), rotated_copy(set, 0, random),
                              rule_of(RuleKind::rotated, kIou))
                            .rows);
    Rows fast = score(variant_method(), set, rule_of(RuleKind::fast, kIou)).rows;
    std::sort(greedy.begin(), greedy.end());
    std::sort(fast.begin(), fast.end());
    CHECK(std::includes(greedy.begin(), greedy.end(), fast.begin(), fast.end()));
    CHECK(!fast.empty());
  }
}

}  // namespace nms::test
