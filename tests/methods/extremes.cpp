// Inputs on which pruning that is right in real arithmetic goes wrong in floating point.
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/support/expect.hpp"

namespace nms::test {
namespace {

// Enough boxes for every tuned method to use its index.
constexpr std::int32_t kIndexed = 9000;

template <class T>
Set<T> among_others(const std::vector<Box<T>>& boxes) {
  Set<T> set = generated<T>("disjoint", kIndexed);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    set.boxes[i] = boxes[i];
    set.scores[i] = static_cast<T>(100 - i);
  }
  return set;
}

}  // namespace

TEMPLATE_TEST_CASE("methods agree at every magnitude", "", float, double) {
  Random random(7);
  for (const std::int32_t count : {100, kIndexed}) {
    for (const double iou : {0.0, 1e-30, 0.1, 0.5, 0.75, 0.999, 1.0}) {
      expect_agreement(extreme_boxes<TestType>(count, random), {iou});
    }
  }
}

TEST_CASE("denormal areas suppress by their float32 IoU") {
  const float unit = std::ldexp(1.0F, -75);
  const Set<float> set =
      among_others<float>({{0, 0, 1.1F * unit, unit}, {0, 0, 2.9F * unit, unit}});
  const Rows expected = reference(set, {0.9});
  REQUIRE(std::count(expected.begin(), expected.end(), 1) == 0);
  expect_answer(set, {0.9}, expected);
}

TEMPLATE_TEST_CASE("one box may cover all others", "", float, double) {
  const TestType most = std::numeric_limits<TestType>::max();
  const auto covered = among_others<TestType>({{-100, -100, 1e5, 1e5}});
  expect_answer(covered, {0.0}, {0});
  expect_agreement(covered, {0.5});

  const auto overflowing = among_others<TestType>({{-most, -most, most, most}, {0, 0, most, most}});
  const Rows expected = reference(overflowing, {0.0});
  REQUIRE(expected.size() == kIndexed);
  expect_answer(overflowing, {0.0}, expected);
}

TEST_CASE("methods agree on a whole scene that is far away, tiny or huge") {
  // The two small scales make the areas denormal; the large one makes some overflow.
  for (const auto& [scale, shift] : {std::pair{1.0F, -1e5F},
                                     {1.0F, 3e7F},
                                     {1.0F, 1e9F},
                                     {0x1p-80F, 0.0F},
                                     {0x1p-72F, 0.0F},
                                     {0x1p58F, 0.0F}}) {
    for (const std::int32_t count : {2000, kIndexed}) {
      INFO("scale " << scale << ", shift " << shift);
      Set<float> set = generated("clustered", count);
      for (auto& [x1, y1, x2, y2] : set.boxes) {
        for (float* x : {&x1, &x2}) *x = *x * scale + shift;
        for (float* y : {&y1, &y2}) *y = *y * scale - shift;
      }
      for (const double iou : {0.3, 0.7}) expect_agreement(set, {iou});
    }
  }
}

TEST_CASE("at threshold 1, copies of one box are all kept") {
  for (const std::int32_t count : {50, 3000, kIndexed}) {
    Rows all(count);
    std::iota(all.begin(), all.end(), 0);
    const Set<float> set{std::vector<Box<float>>(count, {1, 2, 30, 40}),
                         std::vector<float>(count, 0.5)};
    expect_answer(set, {1.0}, all);
    expect_answer(set, {.iou_threshold = 1, .max_per_class = 2}, {0, 1});
  }
}

TEST_CASE("copies of one box with one score leave the first") {
  for (const std::size_t count : {50, 3000, 50000}) {
    expect_answer(
        Set<float>{std::vector<Box<float>>(count, {1, 2, 30, 40}), std::vector<float>(count, 0.5)},
        {}, {0});
  }
}

}  // namespace nms::test
