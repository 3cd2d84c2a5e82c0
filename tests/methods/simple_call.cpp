#include "algorithms/suppress.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/resident.hpp"

namespace nms::test {
namespace {

template <class T>
Rows suppress_on_device(const Set<T>& set, const Rule& rule) {
  Resident resident(device_under_test());
  return suppress(resident.input(set), rule, device_under_test(), resident.stream());
}

}  // namespace

TEMPLATE_TEST_CASE("the simple call gives the reference's answer", "", float, double) {
  Random random(7);
  for (const std::int32_t count : {0, 1, 700, 9000}) {
    Set<TestType> set = generated<TestType>("clustered", count);
    add_groups(set, 3, 2, random);
    for (const Rule& rule : {random_rule(count, random), like("opencv")}) {
      expect_same(reference(set, rule), suppress_on_device(set, rule));
    }
    set.images.clear();
    expect_same(reference(set, {0.3}), suppress(set.boxes, set.scores, {0.3}, set.classes));
  }
}

TEST_CASE("the simple call follows OpenCV's quirk or refuses it") {
  const Set<float> empty_boxes{{{0, 0, 0, 0}, {50, 50, 50, 50}}, {1, 2}};
  if (device_under_test() == Device::cpu) {
    CHECK(suppress_on_device(empty_boxes, like("opencv")) == Rows{1});
  } else {
    CHECK_THROWS_AS(suppress_on_device(empty_boxes, like("opencv")), std::invalid_argument);
  }
}

TEST_CASE("the simple call refuses negative scores under a rule that multiplies them") {
  const Set<float> logits{{{0, 0, 9, 9}, {50, 0, 59, 9}}, {2, -1.5}};
  for (const RuleKind kind : {RuleKind::soft_linear, RuleKind::soft_gaussian, RuleKind::matrix}) {
    CHECK_THROWS_WITH(suppress_on_device(logits, {.variant = {kind}}),
                      Catch::Matchers::StartsWith("row 1 has the negative score -1.5"));
    CHECK(suppress_on_device(logits, {.score_min = 0, .variant = {kind}}) == Rows{0});
  }
  CHECK(suppress_on_device(logits, {.variant = {RuleKind::fast}}) == Rows{0, 1});
}

TEST_CASE("the simple call shifts the centres of rotated boxes") {
  // The offset is 100 + 40 + 1, which moves the second box onto the first.
  const Set<float> set{{{100, 100, 40, 20}, {-41, -41, 40, 20}}, {2, 1}, {0, 1}, {}, {1, 1}};
  const Rule rotated{.variant = {RuleKind::rotated}};
  CHECK(suppress_on_device(set, rotated) == Rows{0, 1});
  CHECK(suppress_on_device(set, like("mmcv", rotated)) == Rows{0});
}

TEST_CASE("the simple call refuses columns of different lengths") {
  const Set<float> set = generated("uniform", 3);
  CHECK_THROWS_AS(suppress(set.boxes, std::span(set.scores).first(2)), std::invalid_argument);
  CHECK_THROWS_AS(suppress(set.boxes, set.scores, {}, Rows{1}), std::invalid_argument);
  CHECK_THROWS_AS(suppress(BoxInput<float>{.count = -1}), std::invalid_argument);
}

}  // namespace nms::test
