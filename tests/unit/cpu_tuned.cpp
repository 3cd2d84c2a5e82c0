// cpu-tuned's sort and whole calls, on any threads and on every instruction set that this machine
// has.
#include "tests/support/cpu_tuned.hpp"

#include <cmath>
#include <future>

#include "datasets/synthetic/generators.hpp"
#include "harness/checking/certificate.hpp"
#include "tests/support/simd_targets.hpp"
#include "tests/support/variants.hpp"

namespace nms::test {

TEMPLATE_TEST_CASE("the sort is stable", "", std::uint32_t, std::uint64_t) {
  using Items = std::vector<cpu::Keyed<TestType>>;
  const auto values = [](const Items& items) {
    Rows rows;
    for (const auto& item : items) rows.push_back(item.value);
    return rows;
  };
  Random random(11);
  const std::vector<std::function<TestType()>> kinds = {
      [&] { return random.bits(); },
      [&] { return random.bits() >> random.below(64); },  // Ever denser towards 0.
      [&] { return random.below(7) - 3; },                // Ties, at both ends.
      [&] { return random.below(50) == 0 ? random.bits() : 5; }};
  for (const std::int32_t count : {0, 1, 17, cpu::kLargestCounted, cpu::kLargestCounted + 1, 700,
                                   cpu::kSmallestSharedStep + 1000}) {
    for (const auto& draw : kinds) {
      Items input;
      for (std::int32_t i = 0; i < count; ++i) input.push_back({draw(), i});
      Items sorted = input;
      std::stable_sort(sorted.begin(), sorted.end(), [](auto a, auto b) { return a.key < b.key; });
      std::vector<std::byte> memory(count * cpu::kScratchPerRow<TestType>);
      on_each_simd_target([&] {
        for (const cpu::Team team : {cpu::Team(), cpu::Team(3)}) {
          Items items = input;
          cpu::sort(team, std::span(items), cpu::Scratch(memory.data()));
          expect_same(values(sorted), values(items));
        }
      });
    }
  }
}

TEMPLATE_TEST_CASE("ragged batches give one answer on any threads and target", "", float, double) {
  Random random(15);
  for (int round = 0; round < 12; ++round) {
    INFO("round " << round);
    const std::int32_t count =
        cpu::kSmallestSharedCall + random.below(2 * cpu::kSmallestSharedStep);
    Set<TestType> set = generated<TestType>(round % 2 == 0 ? "rpn" : "pile", count, round);
    add_groups(set, round % 3 == 0 ? 1 : 40, std::array{1, 2, 30, 3000}[round % 4], random);
    if (round % 8 >= 4) std::sort(set.images.begin(), set.images.end());
    if (round % 5 == 0) add_oddities(set, random);
    Rule rule = random_rule(count, random);
    rule.iou_threshold = 0.3;  // The reference is quick when it keeps few.
    for (const Rule& each : {Rule{0.3}, rule}) {
      const Rows expected = reference(set, each);
      expect_on_any_threads(set, each, expected);
      on_each_simd_target([&] { expect_same(expected, tuned(set, each, 1)); });
    }
  }
}

TEMPLATE_TEST_CASE("the other rules give the reference's bits on any threads and target", "", float,
                   double) {
  Random random(61);
  for (const Variant& variant : other_named_rules()) {
    Set<TestType> set = generated<TestType>("clustered", 9000);
    add_groups(set, 40, 3, random);
    set = suited_to(variant, set, random);
    // Under a small cap only the best rows are read at first.
    for (const Rule& rule : {rule_of(variant), Rule{.max_out = 20, .variant = variant},
                             Rule{.max_per_class = 2, .max_out = 60, .variant = variant}}) {
      INFO(name_of(variant) << " on " << describe(set.view().shape(), rule));
      const Kept<TestType> expected = score(find_algorithm("cpu-reference"), set, rule);
      on_each_simd_target([&] {
        for (const int threads : {1, 3}) {
          const auto answer = harness::score_once(find_algorithm("cpu-tuned"), set, rule, threads);
          expect_same(expected.rows, answer.rows);
          CHECK((expected.scores == answer.scores));
        }
      });
    }
  }
}

TEST_CASE("a decaying rule under a cap reads more rows when the best ones have all decayed") {
  Set<float> set = generated("pile", 3000);
  for (std::int32_t row = 0; row < set.size(); ++row) {
    const auto left = static_cast<float>(5000 + 30 * row);
    if (set.scores[row] < 0.2F) set.boxes[row] = {left, 0, left + 20, 20};
  }
  for (const RuleKind kind : {RuleKind::soft_linear, RuleKind::soft_gaussian, RuleKind::matrix}) {
    expect_right(set, {.max_out = 30, .variant = {kind}});
  }
}

TEST_CASE("one large group gives one answer on any threads") {
  for (const char* generator : {"clustered", "uniform", "chain", "ties", "scales"}) {
    INFO(generator);
    Set<float> set = generated(generator, 60'000);
    if (generator == std::string("chain")) std::reverse(set.scores.begin(), set.scores.end());
    const Rows expected = kept_by(set, {}, [](const auto& group, cpu::Scratch scratch) {
      cpu::suppress_by_blocks(group, 0, scratch);
    });
    CHECK(harness::fault_in_uncapped(set.view(), {}, expected).value_or("none") == "none");
    expect_on_any_threads(set, {}, expected);
    expect_same(expected, kept_by(set, {}, [](const auto& group, cpu::Scratch scratch) {
                  cpu::suppress_by_tree(cpu::Team(4), group, scratch);
                }));
    for (const std::int32_t cap : {300, 5000}) {
      expect_on_any_threads(set, {.max_out = cap}, {expected.begin(), expected.begin() + cap});
    }
  }
}

TEMPLATE_TEST_CASE("the best rows are tried until there are enough", "", float, double) {
  Random random(16);
  for (const int images : {1, 3}) {
    Set<TestType> set = generated<TestType>("rpn", 9000);
    add_groups(set, 2, images, random);
    add_oddities(set, random);
    // A sample sees only scores, so it does not know that most of the best rows are invalid.
    for (std::int32_t row = 0; row < set.size(); ++row) {
      if (set.scores[row] > 0.6 && row % 16 != 0) set.boxes[row].x1 = NAN;
    }
    for (const Rule& rule :
         {Rule{.top_k = 100}, Rule{.max_out = 60}, Rule{.score_min = 0.8, .top_k = 100},
          Rule{.top_k = 1500, .max_per_class = 9, .max_out = 20}}) {
      const Rows expected = reference(set, rule);
      on_each_simd_target([&] { expect_on_any_threads(set, rule, expected); });
    }
  }
}

TEST_CASE("one row of another class is a group of its own") {
  Set<float> set = generated("pile", 700);
  for (const std::int32_t row : {0, 350, 699}) {
    set.classes.assign(set.size(), 3);
    expect_right(set, {});
    set.classes[row] = 4;
    expect_right(set, {});
  }
}

TEST_CASE("idle threads take classes from an image above a thread's share") {
  Random random(27);
  Set<float> set = generated("clustered", 12'000);
  for (const int classes : {2, 30}) {
    add_groups(set, classes, 5, random);
    for (const Rule& rule : {Rule{}, Rule{.max_per_class = 50}}) {
      expect_on_any_threads(set, rule, reference(set, rule));
    }
  }
}

TEST_CASE("several threads may each call cpu-tuned with threads of their own") {
  const Set<float> set = generated("uniform", 40'000);
  const Rows expected = tuned(set, {}, 1);
  std::array<std::future<Rows>, 3> answers;
  for (auto& answer : answers) {
    answer = std::async(std::launch::async, [&] { return tuned(set, {}, 4); });
  }
  for (auto& answer : answers) expect_same(expected, answer.get());
}

}  // namespace nms::test
