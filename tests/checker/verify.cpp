// What verify says of one answer.
#include <algorithm>
#include <numeric>
#include <set>

#include "harness/checking/checker.hpp"
#include "harness/conformance/conformance.hpp"
#include "harness/diagnosis/explanation.hpp"
#include "tests/checker/port_overlap.hpp"
#include "tests/checker/scene.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/inputs.hpp"

namespace nms::test {
namespace {

using namespace harness;

// Few distinct scores and places, so that ties and conflicts are common, and no IoU is near 0.41.
TestCase tiny_test_case(Random& random) {
  TestCase test_case{.rule = {.iou_threshold = 0.41}};
  const std::int32_t count = 1 + random.below(5);
  for (std::int32_t row = 0; row < count; ++row) {
    const double x = 3.0 * random.below(5);
    test_case.set.boxes.push_back({x, 0, x + 10, 10});
    test_case.set.scores.push_back(random.below(3));
    test_case.set.classes.push_back(random.below(4) / 3);
    test_case.set.images.push_back(random.below(6) / 5);
  }
  Rule& rule = test_case.rule;
  if (random.below(4) == 0) rule.score_min = 0;
  for (auto* limit : {&rule.top_k, &rule.max_per_class, &rule.max_out}) {
    if (random.below(3) == 0) *limit = random.below(4);
  }
  return test_case;
}

std::set<Rows> answers_in_any_tie_order(const TestCase& test_case) {
  std::set<Rows> answers;
  Rows order(test_case.set.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    Rows answer = right_answer(test_case.with_rows(order));
    for (std::int32_t& row : answer) row = order[row];
    answers.insert(answer);
  } while (std::next_permutation(order.begin(), order.end()));
  return answers;
}

std::set<Rows> all_lists_of(std::int32_t count) {
  std::set<Rows> lists;
  Rows order(count);
  std::iota(order.begin(), order.end(), 0);
  do {
    for (std::int32_t size = 0; size <= count; ++size)
      lists.emplace(order.begin(), order.begin() + size);
  } while (std::next_permutation(order.begin(), order.end()));
  return lists;
}

}  // namespace

TEST_CASE("an answer passes as tie order exactly if some order of the rows gives it") {
  Random random(1);
  int reordered = 0;
  for (int round = 0; round < 1500; ++round) {
    const TestCase test_case = tiny_test_case(random);
    const std::set<Rows> possible = answers_in_any_tie_order(test_case);
    reordered += possible.size() > 1 ? 1 : 0;
    std::set<Rows> passed;
    for (const Rows& list : all_lists_of(test_case.set.size())) {
      if (verdict_on(test_case, Answer{list}) <= Verdict::tie_order) passed.insert(list);
    }
    INFO("round " << round << ": " << describe(test_case.set.shape(), test_case.rule));
    REQUIRE(passed == possible);
  }
  CHECK(reordered > 300);
}

TEST_CASE("rounding excuses a pair at the threshold, but not what wrongly follows from it") {
  // Rows 0 and 1 have an IoU of 0.5, and row 1 suppresses row 2.
  TestCase test_case{{{{0, 0, 32, 32}, {0, 0, 32, 16}, {0, 0, 32, 14}}, {3, 2, 1}}};
  CHECK(verdict_on(test_case, Answer{{0, 1}}) == Verdict::right);
  CHECK(verdict_on(test_case, Answer{{0, 2}}) == Verdict::rounding);
  for (const Rows& wrong : {Rows{0}, {0, 1, 2}, {2, 0}, {1}, {0, 2, 2}, {0, 3}, {0, -1}}) {
    CHECK(verdict_on(test_case, Answer{wrong}) == Verdict::fault);
  }
  test_case.rule.iou_threshold = 0.5001;
  CHECK(verdict_on(test_case, Answer{{0, 2}}) == Verdict::fault);
}

TEST_CASE("verify names each faulty port from one answer") {
  const TestCase scene = awkward_scene(3000);
  const Rows right = right_answer(scene);
  for (const FaultyPort& faulty : faulty_ports()) {
    if (faulty.boxes_to_show == 0) continue;
    DYNAMIC_SECTION(faulty.label) {
      const Rows answer = faulty.port()(scene);
      REQUIRE((answer != right));
      std::set<std::set<std::string>> found;
      for (const Model& model : explain(scene, {answer}).models) {
        CHECK(answer_of(model, scene) == answer);
        std::set<std::string> names;
        for (const Deviation& part : model) names.insert(part.name);
        found.insert(names);
      }
      CAPTURE(found);
      const bool has_name = faulty.findings[0] != kUnnamedFault && faulty.findings[0] != kLooseTies;
      CHECK(found.empty() != has_name);
      if (has_name) CHECK(found.contains({faulty.findings.begin(), faulty.findings.end()}));
    }
  }
}

TEST_CASE("rounding to float16 agrees with a second way of doing it") {
  Random random(2);
  for (int round = 0; round < 20'000; ++round) {
    // Twelve bits, so that half of the values lie midway between two neighbours.
    const float value =
        std::ldexp(static_cast<float>(random.below(8192) - 4096), random.below(46) - 38);
    REQUIRE(rounded(value, FloatType::f16) == as_half(value));
  }
  CHECK(rounded(65519.9, FloatType::f16) == 65504);
  CHECK(rounded(-65520, FloatType::f16) == -INFINITY);
  CHECK(rounded(0.1, FloatType::f16) == 0.0999755859375);
}

}  // namespace nms::test
