// The pruning that both tuned methods share must never lose a conflict.
#include "algorithms/spatial_grid.hpp"

#include <array>
#include <cmath>

#include "tests/support/catch.hpp"
#include "tests/support/inputs.hpp"

namespace nms::test {
namespace {

bool holds(Interval interval, std::int32_t value) {
  return interval.first <= value && value <= interval.last;
}

template <class T>
bool reaches(const SpatialGrid<T>& grid, const Box<T>& from, const Box<T>& to,
             std::int32_t skew = 0) {
  const auto reach = grid.reach_of(from, {-kBeyondLevels, kBeyondLevels}, skew);
  const Cell cell = grid.cell_of(to, {.skew = skew});
  const Window window = grid.window(reach, cell.level, skew);
  const Box<T> a = grid.core_of(from);
  const Box<T> b = grid.core_of(to);
  return a.x1 <= b.x2 && a.y1 <= b.y2 && holds(reach.levels, cell.level) &&
         holds(window.x, cell.x) && holds(window.y, cell.y);
}

// Whether the pair is found at the highest threshold at which it conflicts, the hardest one.
template <class T>
bool is_found(const Box<T>& a, const Box<T>& b, const Convention& convention = {}) {
  const PairTest<T> pair{std::nextafter(overlap_of(a, b, convention), T{0}),
                         convention.plus_one ? T{1} : T{0}};
  const SpatialGrid<T> grid(pair);
  const SpatialGrid<T> narrow(pair, 1);
  return pair.conflict(a, b) && !pair.is_inert(a) && !pair.is_inert(b) && reaches(grid, a, b) &&
         reaches(grid, b, a) && reaches(narrow, a, b) && reaches(narrow, b, a) &&
         reaches(narrow, a, b, 9) && reaches(narrow, b, a, -9) && reaches(grid, a, b, -200);
}

}  // namespace

TEMPLATE_TEST_CASE("a conflict is within reach at every magnitude", "", float, double) {
  Random random(9);
  const Set<TestType> set = extreme_boxes<TestType>(200'000, random);
  int pairs = 0;
  int lost = 0;
  for (std::int32_t row = 3; row < set.size(); ++row) {
    for (std::int32_t other = row - 3; other < row; ++other) {
      if (!(iou(set.boxes[row], set.boxes[other]) > 0)) continue;
      ++pairs;
      lost += is_found(set.boxes[row], set.boxes[other]) ? 0 : 1;
    }
  }
  CHECK(pairs > 100'000);
  CHECK(lost == 0);
}

// Equal boxes in line meet the distance bound exactly; nested ones, the bound on the sides.
TEMPLATE_TEST_CASE("a conflict is within reach where the bounds are tight", "", float, double) {
  using T = TestType;
  Random random(10);
  int lost = 0;
  for (int round = 0; round < 200'000; ++round) {
    // The second box's centre or side lies on the edge of a cell or level.
    const T side = static_cast<T>(std::ldexp(1.0, random.below(8)));
    const T centre = side * static_cast<T>(random.below(64) - 32);
    const Box<T> edge{centre - side / 2, 0, centre + side / 2, side / 4};
    const T shift = side * static_cast<T>(random.between(-0.99, 0.99));
    lost += is_found<T>({edge.x1 + shift, 0, edge.x2 + shift, edge.y2}, edge) ? 0 : 1;
    lost += is_found<T>({edge.x1 + std::abs(shift), 0, edge.x2, edge.y2}, edge) ? 0 : 1;
  }
  CHECK(lost == 0);
}

TEMPLATE_TEST_CASE("a conflict is within reach when 1 is added to each side", "", float, double) {
  using T = TestType;
  Random random(13);
  const auto any_size = [&](int least, int most) {
    return std::ldexp(random.between(1, 2), least + random.below(most - least));
  };
  // Half are flipped, down to a padded side of a few units in the last place.
  const auto any_span = [&](double origin) {
    const T low = static_cast<T>(origin + random.between(-1, 1) * any_size(-24, 3));
    const double side = random.below(2) == 0 ? any_size(-24, 0) - 1 : any_size(-8, 8);
    return std::pair{low, static_cast<T>(low + side)};
  };
  int pairs = 0;
  int lost = 0;
  for (int round = 0; round < 400'000; ++round) {
    const double origin = (random.below(3) - 1) * any_size(-4, 26);
    const auto any_box = [&] {
      const auto [x1, x2] = any_span(origin);
      const auto [y1, y2] = any_span(0);
      return Box<T>{x1, y1, x2, y2};
    };
    const std::array boxes = {any_box(), any_box()};
    if (!(overlap_of(boxes[0], boxes[1], {.plus_one = true}) > 0)) continue;
    ++pairs;
    lost += is_found(boxes[0], boxes[1], {.plus_one = true}) ? 0 : 1;
  }
  CHECK(pairs > 50'000);
  CHECK(lost == 0);
}

TEMPLATE_TEST_CASE("no window is wider than is_wider_than promises", "", float, double) {
  constexpr std::int32_t kBoxes = 300;
  Random random(12);
  int too_wide = 0;
  for (const Box<TestType>& box : extreme_boxes<TestType>(100'000, random).boxes) {
    const PairTest<TestType> pair{static_cast<TestType>(random.below(5)) / 4};
    if (pair.is_inert(box)) continue;
    const SpatialGrid<TestType> grid(pair);
    const std::int32_t own = grid.cell_of(box).level;
    const auto reach =
        grid.reach_of(box, {own - 3, std::min(own + 8, Scalar<TestType>::kExponentBias)});
    if (grid.is_wider_than(reach, kBoxes)) continue;
    for (std::int32_t level = reach.levels.first; level <= reach.levels.last; ++level) {
      const Window window = grid.window(reach, level);
      too_wide += std::max(window.x.size(), window.y.size()) > kBoxes ? 1 : 0;
    }
  }
  CHECK(too_wide == 0);
}

TEST_CASE("a search at IoU 0.5 reads a few cells") {
  const SpatialGrid<float> grid({0.5});
  const auto reach = grid.reach_of({1000, 1000, 1024, 1024}, {-20, 20});
  CHECK(reach.levels.first == 3);
  CHECK(reach.levels.last == 5);
  for (std::int32_t level = 3; level <= 5; ++level) CHECK(grid.window(reach, level).x.size() <= 3);
  CHECK_FALSE(grid.is_wider_than(reach, 100));
}

}  // namespace nms::test
