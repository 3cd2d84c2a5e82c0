// cpu-tuned under OpenCV's overlap, on boxes that conflict at any distance or that float32 cannot
// measure.
#include <array>
#include <cmath>

#include "harness/checking/certificate.hpp"
#include "tests/support/cpu_tuned.hpp"

namespace nms::test {
namespace {

template <class T>
Box<T> degenerate_form(const Box<T>& box, Random& random) {
  const auto share = [&] { return static_cast<T>(1 + random.below(100)) / 100; };
  switch (random.below(5)) {
    case 0:
      return {box.x2, box.y1, box.x1, box.y2};
    case 1:  // Its area cancels only that of a smaller box.
      return {box.x1 + (box.x2 - box.x1) * share(), box.y1, box.x1, box.y2};
    case 2:
      return {box.x1, box.y1, box.x1, box.y2};
    case 3:  // Its area is near OpenCV's epsilon.
      return {0, 0, T{3e-8} * share(), T{3e-8} * share()};
    default:
      const T side = 2 * std::sqrt(Scalar<T>::kLargest) * share();
      return {0, 0, side, side};
  }
}

template <class T>
Set<T> degenerate_set(int round, Random& random) {
  const std::int32_t count = round % 100 == 0 ? cpu::kSmallestSharedStep + 1000
                                              : 2 + random.below(round % 4 == 0 ? 2500 : 60);
  const char* const name = count > 3000 || round % 3 == 0 ? "pile" : "clustered";
  Set<T> set = round % 10 == 9 ? extreme_boxes<T>(count, random) : generated<T>(name, count, round);
  if (random.below(2) == 0) add_groups(set, 1 + random.below(3), 1 + random.below(3), random);
  if (round % 7 == 6) add_oddities(set, random);
  for (int left = std::array{1, 3, count}[random.below(3)]; left > 0; --left) {
    const std::int32_t row = random.below(count);
    set.boxes[row] = degenerate_form(set.boxes[row], random);
    if (random.below(2) == 0) set.scores[row] = 1;  // So that it is often kept.
  }
  return set;
}

}  // namespace

TEMPLATE_TEST_CASE("a box that a flipped one suppresses frees its own neighbours", "", float,
                   double) {
  // The areas are 400, -100, 100 and 120. The last box overlaps only the third.
  const Set<TestType> set{{{50, 50, 70, 70}, {99, 0, 89, 10}, {0, 0, 10, 10}, {0, 0, 10, 12}},
                          {0.9, 0.8, 0.7, 0.6}};
  expect_on_any_threads(set, like("opencv"), {0, 1, 3});
  expect_on_any_threads(set, like("opencv", {.max_per_class = 2}), {0, 1});
}

TEST_CASE("the certificate sees that two empty boxes conflict at any distance") {
  const Set<float> set{{{5, 5, 5, 5}, {0, 0, 9, 9}, {80, 80, 80, 90}}, {0.9F, 0.8F, 0.7F}};
  CHECK_FALSE(harness::fault_in_uncapped(set.view(), like("opencv"), Rows{0, 1}).has_value());
  CHECK(harness::fault_in_uncapped(set.view(), like("opencv"), Rows{0, 1, 2}).has_value());
}

TEST_CASE("boxes that a class shift empties or brings together are followed or refused") {
  const Set<float> in_two_classes{{{5, 5, 5, 5}, {80, 80, 80, 90}}, {0.9F, 0.8F}, {0, 1}};
  const Set<float> tiny{{{0, 0, 1e-4F, 1e-4F}, {9, 9, 9.0001F, 9.0001F}}, {0.9F, 0.8F}, {1, 1}};
  const Algorithm& cluster = find_algorithm("cpu-cluster");
  for (const Set<float>& set : {in_two_classes, tiny}) {
    Rule rule = like("opencv");
    expect_same({0, 1}, solve(cluster, set, rule));
    rule.class_shift = ClassShift{.offset = 1e6};
    expect_on_any_threads(set, rule, {0});
    CHECK_THROWS_WITH(solve(cluster, set, rule), Catch::Matchers::EndsWith("any distance"));
  }
}

TEMPLATE_TEST_CASE("cpu-tuned gives the reference's answer on degenerate boxes", "", float,
                   double) {
  Random random(71);
  int with_quirk = 0;
  for (int round = 0; round < 400; ++round) {
    INFO("round " << round);
    const Set<TestType> set = degenerate_set<TestType>(round, random);
    Rule rule = like("opencv", random.below(2) == 0 ? random_rule(set.size(), random) : Rule());
    if (round % 5 == 4) rule.convention = random_convention(random);
    rule.convention.overlap = Overlap::opencv;
    if (round % 11 == 10 && !set.classes.empty()) rule.class_shift = ClassShift{};
    with_quirk += meets_quirk(set, rule) ? 1 : 0;
    const Rows expected = reference(set, rule);
    INFO(describe(set.view().shape(), rule));
    for (const int threads : {1, 3}) expect_same(expected, tuned(set, rule, threads));
  }
  CHECK(with_quirk > 150);
}

}  // namespace nms::test
