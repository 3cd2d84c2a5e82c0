// The replay must fail what is wrong, and pass what only rounding has changed.
#include "harness/checking/replay.hpp"

#include "tests/support/variants.hpp"

namespace nms::test {
namespace {

std::string verdict(const Set<float>& set, const Rule& rule, const Rows& rows,
                    const std::vector<harness::ListedScore>& scores = {}) {
  return harness::fault_in_replay(set.view(), rule, rows, scores).value_or("right");
}

}  // namespace

TEST_CASE("the replay fails a lost, added, repeated or misplaced row") {
  Random random(51);
  for (const RuleKind kind : kVariantKinds) {
    for (int round = 0; round < 12; ++round) {
      INFO(name_of(kind) << ", round " << round);
      Set<float> set = generated("clustered", 300, round);
      add_groups(set, 2, 2, random);
      set = suited_to(kind, set, random);
      Rule rule{.variant = Variant{.score_floor = 0.1}.as(kind)};
      if (round % 2 == 0) rule.max_per_class = 12;
      if (round % 3 == 0) rule.max_out = 20;
      const Rows right = suppress(set.view(), rule);
      REQUIRE(verdict(set, rule, right) == "right");

      const std::int32_t place = random.below(std::ssize(right) - 1);
      std::int32_t absent = random.below(set.size());
      while (std::count(right.begin(), right.end(), absent) > 0) absent = (absent + 1) % set.size();
      std::vector<Rows> wrong(5, right);
      wrong[0].erase(wrong[0].begin() + place);
      wrong[1].insert(wrong[1].begin() + place, absent);
      wrong[2].insert(wrong[2].begin() + place, right[place]);
      wrong[3].push_back(set.size());
      std::swap(wrong[4][place], wrong[4][place + 1]);
      for (const Rows& rows : wrong) CHECK(verdict(set, rule, rows) != "right");
    }
  }
}

TEST_CASE("the replay tells the rules apart") {
  const Set<float> set = generated("rpn", 500);
  for (const RuleKind held_to : kVariantKinds.first<5>()) {
    for (const RuleKind followed : std::span(kRuleKinds).first<6>()) {
      INFO(name_of(followed) << " held to " << name_of(held_to));
      const Rows rows = suppress(set.view(), {.variant = {followed}});
      CHECK((verdict(set, {.variant = {held_to}}, rows) == "right") == (followed == held_to));
    }
  }
}

// Rows 1 and 2 overlap row 0 alike, and each other. Whichever comes first lowers the other.
TEST_CASE("a near-tie may fall either way, and the scores must follow it") {
  Set<float> set{{{0, 0, 10, 10}, {2, 0, 12, 10}, {0, 2, 10, 12}}, {0.9, 0.8, 0.8}};
  const Rule rule{.variant = {RuleKind::soft_gaussian}};
  const Scored<float> answer = suppress_and_score(set.view(), rule);
  REQUIRE(answer.rows == Rows{0, 1, 2});
  const std::vector<float>& scores = answer.scores;
  CHECK(verdict(set, rule, {0, 2, 1}, {{scores[0]}, {scores[1]}, {scores[2]}}) == "right");
  CHECK(verdict(set, rule, {0, 2, 1}, {{scores[0]}, {scores[2]}, {scores[1]}}) != "right");
  CHECK(verdict(set, rule, {0, 1, 2}, {{scores[0]}, {scores[1] * 1.0001}, {scores[2]}}) != "right");
  set.scores[1] = 0.8001;
  CHECK(verdict(set, rule, {0, 2, 1}) != "right");
}

TEST_CASE("a parameter or convention without meaning is refused") {
  const auto with = [](Variant variant, Convention convention = {}, double iou = 0.5) {
    return Rule{.iou_threshold = iou, .convention = convention, .variant = variant};
  };
  for (const Rule& rule : {with({.sigma = 1}), with({.kind = RuleKind::soft_linear, .sigma = 1}),
                           with({.kind = RuleKind::matrix, .sigma = 0}),
                           with({.kind = RuleKind::matrix, .sigma = 1, .linear_kernel = true}),
                           with({.kind = RuleKind::matrix, .score_floor = -1}),
                           with({.kind = RuleKind::fast, .score_floor = 0.1}),
                           with({.kind = RuleKind::diou, .beta = NAN}),
                           with({.kind = RuleKind::diou, .radians = true}),
                           with({RuleKind::rotated}, {.plus_one = true}),
                           with({RuleKind::fast}, {.overlap = Overlap::opencv}),
                           with({RuleKind::diou}, {.suppress_at_threshold = true}, 0)}) {
    CHECK_THROWS_AS(validate(rule), std::invalid_argument);
  }
  Random random(52);
  const Set<float> axis_aligned = generated("uniform", 3);
  CHECK_THROWS_AS(suppress(axis_aligned.view(), with({RuleKind::rotated})), std::invalid_argument);
  CHECK_THROWS_AS(suppress(turned(axis_aligned, 9, random).view()), std::invalid_argument);
  CHECK_THROWS_AS(solve(find_algorithm("cpu-cluster"), axis_aligned, with({RuleKind::fast})),
                  std::invalid_argument);
}

}  // namespace nms::test
