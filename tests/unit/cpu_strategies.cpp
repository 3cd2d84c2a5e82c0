// cpu-tuned's grid, blocks and tree, each on one group and on every instruction set that this
// machine has.
#include <cmath>

#include "datasets/synthetic/generators.hpp"
#include "tests/support/cpu_tuned.hpp"
#include "tests/support/simd_targets.hpp"

namespace nms::test {
namespace {

// Whichever of them the forecasts would choose.
template <class T>
void expect_from_each_strategy(const Set<T>& set, const Rule& rule) {
  INFO(describe(set.view().shape(), rule));
  const Rows expected = reference(set, rule);
  on_each_simd_target([&] {
    expect_same(expected, kept_by(set, rule, [](const auto& group, cpu::Scratch scratch) {
                  CHECK(cpu::suppress_by_grid(group, false, scratch));
                }));
    expect_same(expected, kept_by(set, rule, [](const auto& group, cpu::Scratch scratch) {
                  CHECK(cpu::suppress_by_blocks(group, 0, scratch));
                }));
    expect_same(expected, kept_by(set, rule, [](const auto& group, cpu::Scratch scratch) {
                  cpu::suppress_by_tree({}, group, scratch);
                }));
  });
}

}  // namespace

TEMPLATE_TEST_CASE("boxes that differ only in shape, and intervals, keep the reference's rows", "",
                   float, double) {
  Random random(19);
  for (const auto& [generator, iou] :
       {std::pair{"nested", 0.9995}, {"aspects", 0.9}, {"slivers", 0.3}, {"intervals", 0.8}}) {
    INFO(generator);
    Set<TestType> set = generated<TestType>(generator, 5000);
    expect_from_each_strategy(set, {iou});
    add_oddities(set, random);
    expect_from_each_strategy(
        set, {.iou_threshold = iou, .convention = {.plus_one = true, .repair_corners = true}});
  }
}

TEMPLATE_TEST_CASE("the vector pair test turns where the scalar one does", "", float, double) {
  Random random(12);
  const Set<TestType> extreme = extreme_boxes<TestType>(400, random);
  Set<TestType> near = generated<TestType>("pile", 400);
  for (Box<TestType>& box : near.boxes) box.x2 *= static_cast<TestType>(random.between(1, 1.01));
  for (const auto& boxes : {extreme.boxes, near.boxes}) {
    for (std::size_t i = 0; i < boxes.size(); i += 2) {
      const TestType overlap = iou(boxes[i], boxes[i + 1]);
      if (!(overlap > 0 && overlap <= 1)) continue;
      // Empty boxes move the pair through the lanes, into one pack or two.
      Set<TestType> set{std::vector<Box<TestType>>(2 + random.below(60)), {}};
      set.scores.resize(set.size());
      set.boxes.front() = boxes[i];
      set.boxes.back() = boxes[i + 1];
      expect_from_each_strategy(set, {overlap});
      expect_from_each_strategy(set, {std::nextafter(overlap, TestType{0})});
    }
  }
}

TEMPLATE_TEST_CASE("the strategies follow each convention at a pair's own IoU", "", float, double) {
  Random random(18);
  for (int round = 0; round < 150; ++round) {
    const Set<TestType> set =
        round % 3 == 0 ? extreme_boxes<TestType>(700, random)
                       : generated<TestType>(round % 3 == 1 ? "ties" : "pile", 700, round);
    Rule rule{.convention = random_convention(random)};
    for (std::int32_t row = 1; row < set.size(); ++row) {
      const TestType overlap = overlap_of(set.boxes[row - 1], set.boxes[row], rule.convention);
      if (overlap > 0 && overlap <= 1 && random.below(20) == 0) rule.iou_threshold = overlap;
    }
    if (!meets_quirk(set, rule)) expect_from_each_strategy(set, rule);
  }
}

TEMPLATE_TEST_CASE("a screen never hides a pair on the threshold", "", float, double) {
  // One box inside another and flush with its corner meets the bounds on size and distance.
  Random random(17);
  for (int round = 0; round < 20; ++round) {
    Set<TestType> set = generated<TestType>("disjoint", 700, round);
    const auto side = [&] { return static_cast<TestType>(random.between(1, 90)); };
    const Box<TestType> outer{-100 - side(), -100 - side(), -side(), -side()};
    Box<TestType> inner = outer;
    (round % 2 == 0 ? inner.x1 : inner.y1) += side() / 10;
    for (const auto& [row, box] : {std::pair{0, outer}, {1, inner}}) {
      set.boxes[row] = box;
      set.scores[row] = static_cast<TestType>(random.between(0, 1));
    }
    expect_from_each_strategy(set, {iou(outer, inner)});
    expect_from_each_strategy(set, {std::nextafter(iou(outer, inner), TestType{0})});
  }
}

TEMPLATE_TEST_CASE("the strategies agree on every generator", "", float, double) {
  Random random(13);
  for (const datasets::Generator& generator : datasets::generators()) {
    INFO(generator.name);
    for (const std::int32_t count : {16, 257, 512, 513, 1700}) {
      Set<TestType> set = generated<TestType>(std::string(generator.name), count);
      if (count % 2 != 0) add_oddities(set, random);
      for (const double iou : {0.0, 0.25, 0.5, 0.9, 1.0}) expect_from_each_strategy(set, {iou});
      expect_from_each_strategy(set, {.max_out = 1 + random.below(count / 2)});
    }
  }
}

TEMPLATE_TEST_CASE("the strategies agree at every magnitude", "", float, double) {
  Random random(14);
  for (const std::int32_t count : {40, 1100}) {
    for (const double iou : {0.0, 1e-30, 0.1, 0.5, 0.75, 0.999, 1.0}) {
      expect_from_each_strategy(extreme_boxes<TestType>(count, random), {iou});
    }
  }
  // Whole scenes with denormal areas, overflowing areas, and few digits left for a side.
  const int top = std::numeric_limits<TestType>::max_exponent / 2;
  const int digits = std::numeric_limits<TestType>::digits;
  for (const auto& [scale, shift] : {std::pair{-top - digits / 2 - 3, 0}, {top - 6, 0}, {0, 1}}) {
    Set<TestType> set = generated<TestType>("clustered", 1100);
    for (auto& [x1, y1, x2, y2] : set.boxes) {
      for (TestType* value : {&x1, &y1, &x2, &y2}) {
        *value = std::ldexp(*value, scale) + std::ldexp(shift, digits + 2);
      }
    }
    for (const double iou : {0.3, 0.7}) expect_from_each_strategy(set, {iou});
  }
}

TEMPLATE_TEST_CASE("the grid finds a centre on the edge of a window", "", float, double) {
  // Each box lies in a larger one, flush with a side. All pairs have about the same IoU, so
  // rounding decides them. The pairs lie on thin lines, so no other box conflicts.
  Random random(20);
  for (int round = 0; round < 24; ++round) {
    const double threshold = random.between(0.2, 0.9);
    const double origin = round % 3 == 0 ? 0 : std::ldexp(1, round % 3 * 7);
    Set<TestType> set;
    for (int pair = 0; pair < 600; ++pair) {
      const auto low = static_cast<TestType>(origin + random.between(0, 40));
      const auto high = static_cast<TestType>(low + random.between(1, 4));
      const auto inside = static_cast<TestType>((high - low) * (1 - threshold));
      const auto line = static_cast<TestType>(3 * pair * 1e-4);
      const TestType next = line + static_cast<TestType>(1e-4);
      set.boxes.push_back(
          {pair % 2 == 0 ? low + inside : low, line, pair % 2 == 0 ? high : high - inside, next});
      set.boxes.push_back({low, line, high, next});
    }
    for (auto& [x1, y1, x2, y2] : set.boxes) {
      set.scores.push_back(static_cast<TestType>(random.between(0, 1)));
      if (round % 2 == 0) continue;
      std::swap(x1, y1);
      std::swap(x2, y2);
    }
    expect_from_each_strategy(set, {threshold});
  }
}

TEST_CASE("a grid that gives up midway leaves only right marks") {
  // The sample sees small windows, but nearly all of them are in one cell.
  Set<float> set = generated("uniform", 4000);
  for (std::int32_t row = 0; row < set.size(); row += 8) {
    const auto far = static_cast<float>(1000 * row);
    set.boxes[row] = {far, far, far + 50, far + 50};
  }
  const Rows expected = reference(set, {});
  const Rows marked = kept_by(set, {}, [](const auto& group, cpu::Scratch scratch) {
    CHECK_FALSE(cpu::suppress_by_grid(group, true, scratch));
  });
  REQUIRE((!marked.empty() && marked.size() < expected.size()));
  CHECK(std::equal(marked.begin(), marked.end(), expected.begin()));
  expect_on_any_threads(set, {}, expected);

  // With just those marks to find, it has finished, whatever they cost.
  const Rule capped{.max_out = static_cast<std::int32_t>(marked.size())};
  expect_same(marked, kept_by(set, capped, [](const auto& group, cpu::Scratch scratch) {
                CHECK(cpu::suppress_by_grid(group, true, scratch));
              }));
}

TEST_CASE("a few odd boxes in its sample do not make the grid give up") {
  Set<float> set = generated("uniform", 50'000);
  for (std::int32_t row = 0; row < set.size(); ++row) set.scores[row] = static_cast<float>(-row);
  for (const Box<float>& odd : {Box<float>{0, 30, 30, 0},
                                {30, 0, 0, 30},
                                {30, 30, 0, 0},
                                {5, 5, 5, 5},
                                {1e7, 1e7, 1.001e7, 1.001e7},
                                {-1e7, 0, -0.999e7, 30},
                                {-1e6, -1e6, 1e6, 1e6}}) {
    INFO(odd.x1 << " " << odd.y1 << " " << odd.x2 << " " << odd.y2);
    for (int sampled = 0; sampled < cpu::kGridOutliers; ++sampled) {
      set.boxes[sampled * (set.size() / 128)] = odd;
    }
    const Rows expected = kept_by(set, {}, [](const auto& group, cpu::Scratch scratch) {
      cpu::suppress_by_tree({}, group, scratch);
    });
    expect_same(expected, kept_by(set, {}, [](const auto& group, cpu::Scratch scratch) {
                  CHECK(cpu::suppress_by_grid(group, true, scratch));
                }));
  }
}

TEST_CASE("the tree takes a far box, and a box in conflict with hundreds of leaves") {
  Set<float> scene = generated("clustered", 5000);
  scene.boxes[0] = {1e15F, 1e15F, 1.1e15F, 1.1e15F};
  expect_from_each_strategy(scene, {});
  expect_from_each_strategy(generated("pile", 32 * cpu::kRememberedLeaves), {});
}

}  // namespace nms::test
