// Every method under other libraries' rules: answers worked out from their formulas, then
// agreement.
#include <cmath>
#include <numeric>

#include "datasets/synthetic/generators.hpp"
#include "tests/support/expect.hpp"

namespace nms::test {
namespace {

// Alone, and behind enough distant boxes for each way of the tuned methods.
template <class T>
void expect_at_each_size(const Set<T>& set, const Rule& rule, const Rows& expected) {
  expect_answer(set, rule, expected);
  for (const std::int32_t others : {1500, 9000}) {
    Set<T> larger = set;
    for (const Box<T>& box : generated<T>("disjoint", others).boxes) {
      larger.boxes.push_back({2 * box.x1 + 5000, 2 * box.y1, 2 * box.x2 + 5000, 2 * box.y2});
      larger.scores.push_back(0.5);
    }
    Rows all = reference(larger, rule);
    expect_answer(larger, rule, all);
    std::erase_if(all, [&](std::int32_t row) { return row >= set.size(); });
    expect_same(expected, all);
  }
}

// Two boxes of that height, whose IoU is shared / width.
template <class T = float>
Set<T> nested(T shared, T width, T height = 1) {
  return {{{0, 0, width, height}, {0, 0, shared, height}}, {0.9, 0.8}};
}

const Rows kFirst = {0};
const Rows kBoth = {0, 1};

}  // namespace

TEMPLATE_TEST_CASE(">= suppresses at the threshold", "", float, double) {
  const auto half = nested<TestType>(5, 10);
  expect_at_each_size(half, like("torchvision", {0.5}), kBoth);
  expect_at_each_size(half, like("chainercv", {0.5}), kFirst);
  expect_at_each_size(half, like("tensorrt", {0.5}), kFirst);
  expect_at_each_size(nested<TestType>(10, 10), like("chainercv", {1}), kFirst);
  const Convention product{.suppress_at_threshold = true, .overlap = Overlap::multiply};
  expect_at_each_size(nested<TestType>(10, 10), {.iou_threshold = 1, .convention = product},
                      kFirst);
}

TEST_CASE("with >= 0, only a quotient suppresses boxes that lie apart") {
  const Set<float> apart{{{0, 0, 1, 1}, {900, 900, 901, 901}, {50, 50, 50, 50}}, {0.9, 0.8, 0.7}};
  Rule rule = like("chainercv", {0});
  expect_at_each_size(apart, rule, kFirst);
  rule.convention.overlap = Overlap::multiply;
  expect_at_each_size(apart, rule, {0, 1, 2});
  // 0 / 0 is NaN, which suppresses nothing.
  expect_answer(Set<float>{{{1, 1, 1, 1}, {2, 2, 2, 2}}, {0.9, 0.8}}, like("chainercv", {0}),
                kBoth);
}

TEST_CASE("a double threshold lies between two float32 values") {
  // float32 rounds 0.6 up and 0.7 down.
  expect_at_each_size(nested<float>(6, 10), like("torchvision", {0.6}), kBoth);
  expect_at_each_size(nested<float>(6, 10), like("torchvision-cpu", {0.6}), kFirst);
  Rule rule = like("chainercv", {0.7});
  expect_answer(nested<float>(7, 10), rule, kFirst);
  rule.convention.double_threshold = true;
  expect_answer(nested<float>(7, 10), rule, kBoth);
}

TEST_CASE("a product and a quotient part at an IoU of 13 / 20") {
  // 0.65 rounds down to float32, and its product with 180 rounds to below 117.
  expect_at_each_size(nested<float>(13, 20, 9), like("torchvision", {0.65}), kBoth);
  expect_at_each_size(nested<float>(13, 20, 9), like("mmcv", {0.65}), kFirst);
  expect_at_each_size(nested<float>(13, 20, 1), like("mmcv", {0.65}), kBoth);
  // The union is negative, so the product alone would suppress.
  expect_at_each_size(Set<float>{{{0, 0, 2, 2}, {9, 0, 0, 9}}, {0.9, 0.8}}, like("mmcv"), kBoth);
}

TEMPLATE_TEST_CASE("+1 counts both edges", "", float, double) {
  const Rule rule = like("faster-rcnn", {0.5});
  expect_at_each_size(nested<TestType>(5, 10), rule, kFirst);  // 6 / 11
  expect_at_each_size(nested<TestType>(4, 9), rule, kBoth);    // 5 / 10
  const Set<TestType> points{{{0, 0, 0, 0}, {0, 0, 0, 0}, {1, 0, 1, 0}}, {0.9, 0.8, 0.7}};
  expect_at_each_size(points, rule, {0, 2});
  const Set<TestType> gaps{{{0, 0, 9, 9}, {9.5, 0, 20, 9}, {-9, 0, -1, 9}}, {0.9, 0.8, 0.7}};
  expect_at_each_size(gaps, like("faster-rcnn", {0}), {0, 2});
}

TEST_CASE("the higher row can win a tie, also at the cut of top-k") {
  const Set<float> tied{{{0, 0, 9, 9}, {0, 0, 9, 9}, {50, 0, 59, 9}}, {1, 1, 1}};
  expect_at_each_size(tied, like("chainercv"), {2, 1});
  expect_at_each_size(tied, like("chainercv", {.top_k = 1}), {2});
}

TEST_CASE("repair puts corners in order, but revives no invalid row") {
  const Set<float> set{{{9, 9, 0, 0}, {0, 9, 9, 0}, {NAN, 0, 70, 9}}, {0.9, 0.8, 1}};
  expect_at_each_size(set, {}, kBoth);
  expect_at_each_size(set, like("onnx"), kFirst);
}

TEST_CASE("the score filter can keep its own value") {
  Set<float> set = generated("disjoint", 4);
  set.scores = {0.25, -0.0F, -1e-45F, -INFINITY};
  expect_answer(set, like("tensorflow", {.score_min = 0.25}), {});
  expect_answer(set, like("tensorrt", {.score_min = 0.25}), kFirst);
  expect_answer(set, like("tensorrt", {.score_min = 0}), kBoth);
  expect_answer(set, like("tensorrt", {.score_min = -INFINITY}), {0, 1, 2, 3});
  expect_answer(set, like("mxnet"), kFirst);
  expect_answer(set, like("mmcv", {.score_min = 0}), {0, 1, 2, 3});
}

TEMPLATE_TEST_CASE("OpenCV's overlap has steps of 2^-24", "", float, double) {
  // 1 - float(0.9) is above float(0.1); an IoU of 10^-8 is lost.
  expect_at_each_size(nested<TestType>(1, 10), like("opencv", {0.1}), kFirst);
  expect_at_each_size(nested<TestType>(1e-7, 10), like("opencv", {0}), kBoth);
  expect_at_each_size(nested<TestType>(1e-7, 10), {0}, kFirst);
}

TEST_CASE("OpenCV's empty boxes suppress each other") {
  Set<float> set{{{0, 0, 9, 9}, {20, 20, 20, 29}, {70, 70, 79, 70}}, {0.9, 0.8, 0.7}};
  CHECK(meets_quirk(set, like("opencv")));
  expect_same(kBoth, reference(set, like("opencv")));
  CHECK_FALSE(meets_quirk(set, like("opencv", {1})));
  CHECK_FALSE(meets_quirk(set, like("opencv", {.score_min = 0.75})));
  CHECK_FALSE(meets_quirk(set, like("onnx")));
  set.classes = {0, 0, 1};
  CHECK_FALSE(meets_quirk(set, like("opencv")));
  expect_answer(set, like("opencv"), {0, 1, 2});
}

TEMPLATE_TEST_CASE("methods agree under any convention", "", float, double) {
  Random random(31);
  const auto generators = datasets::generators();
  int compared = 0;
  for (int round = 0; round < 150; ++round) {
    INFO("round " << round);
    const std::int32_t count = 1 +
                               random.below(round % 3 == 0   ? 512
                                            : round % 3 == 1 ? 4000
                                                             : 3000) +
                               (round % 3 == 2 ? 8500 : 0);
    const std::int32_t kind = random.below(std::ssize(generators) + 2);
    auto set = kind < std::ssize(generators)
                   ? generated<TestType>(std::string(generators[kind].name), count, round)
                   : extreme_boxes<TestType>(count, random);
    add_groups(set, 1 + random.below(3), 1 + random.below(3), random);
    Rule rule = random.below(2) == 0 ? random_rule(count, random) : Rule();
    rule.convention = random_convention(random);
    if (rule.convention.overlap != Overlap::opencv) add_oddities(set, random);
    if (meets_quirk(set, rule)) continue;
    ++compared;
    expect_agreement(set, rule);
  }
  CHECK(compared > 130);
}

TEST_CASE("methods agree under a convention on a crowd, which takes waves") {
  for (const char* library : {"faster-rcnn", "mmcv", "opencv", "onnx"}) {
    Set<float> set = generated("pile", 30'000);
    for (std::int32_t row = 0; row < set.size(); row += 2) {
      set.scores[row] = std::round(set.scores[row] * 50) / 50;
      if (library == std::string("onnx")) std::swap(set.boxes[row].x1, set.boxes[row].x2);
    }
    expect_agreement(set, like(library, {0.8}));
  }
}

TEMPLATE_TEST_CASE("a class shift rounds the boxes, and lets classes meet", "[sanitize]", float,
                   double) {
  // The offset is 50, which moves the second box onto the first.
  Set<TestType> meeting{{{10, 10, 49, 49}, {-40, -40, -1, -1}}, {0.9, 0.8}, {0, 1}};
  for (const char* library : {"torchvision", "torchvision-cpu", "mmcv"}) {
    expect_answer(meeting, like(library), kFirst);
    expect_answer(meeting, like(library, {.max_per_class = 5}), kBoth);
  }
  expect_answer(meeting, like("ultralytics"), kBoth);
  expect_answer(meeting, {.class_shift = ClassShift{.most_merged_rows = 1}}, kBoth);

  // Another image's boxes, and rows that the filter drops, change neither the offset nor the count.
  meeting.boxes.resize(4, {0, 0, 500, 500});
  meeting.scores = {0.9, 0.8, 0.7, 0.1};
  meeting.classes = {0, 1, 0, 0};
  meeting.images = {-1, -1, 7, -1};
  const ClassShift up_to_two{.most_merged_rows = 2};
  expect_answer(meeting, {.score_min = 0.5, .class_shift = up_to_two}, {0, 2});
  expect_answer(meeting, {.class_shift = up_to_two}, {0, 1, 3, 2});

  // At 79 x 7680, float32 has sixteenths: the IoU falls from 0.502 to exactly a half.
  const Set<TestType> near{{{0, 0, 10, 1}, {0, 0, 5.02, 1}}, {0.9, 0.8}, {79, 79}};
  const Rows& rounded = sizeof(TestType) == sizeof(float) ? kBoth : kFirst;
  expect_answer(near, {}, kFirst);
  expect_answer(near, like("ultralytics"), rounded);
  expect_answer(near, {.class_shift = ClassShift{7680, 1, false}}, kFirst);
  expect_answer(near, {.class_shift = ClassShift{7680, 1, true}}, rounded);
  // A box that overflows overlaps nothing.
  expect_answer(near, {.class_shift = ClassShift{Scalar<TestType>::kLargest}}, kBoth);
}

TEMPLATE_TEST_CASE("methods agree under a class shift", "", float, double) {
  Random random(33);
  for (const std::int32_t count : {1, 300, 2500, 12'000}) {
    for (const int images : {1, 3, 200}) {
      Set<TestType> set = generated<TestType>("clustered", count);
      add_groups(set, 1, images, random);
      for (std::int32_t& label : set.classes) label = random.below(80) - 3;
      if (images == 1) set.images.clear();
      add_oddities(set, random);
      for (const char* library : {"torchvision-cpu", "mmcv", "ultralytics"}) {
        INFO(library);
        expect_agreement(set, like(library, {.top_k = 3000}));
      }
    }
  }
}

TEST_CASE("each way follows a convention", "[sanitize]") {
  Random random(32);
  const Rule rule{.convention = {true, true, Overlap::multiply, false, true, true}};
  for (const std::int32_t count : {300, 1300, 8500}) {
    Set<float> set = generated("ties", count);
    add_oddities(set, random);
    for (const Algorithm& algorithm : methods_under_test()) {
      if (count > 1300 && !algorithm.name.ends_with("tuned")) continue;  // Slow under a sanitizer.
      expect_same(reference(set, rule), solve(algorithm, set, rule));
    }
  }
}

}  // namespace nms::test
