#include "tests/support/edges.hpp"

#include "tests/support/resident.hpp"

namespace nms::test {
namespace {

using datasets::Random;

constexpr EdgeRule kTight{.border = 1};

// Only the middle sample is inside the border.
template <class T>
PlaneSet<T> patch(T ix, T iy, const std::vector<T>& magnitudes) {
  return {{3, 3}, std::vector<T>(9, ix), std::vector<T>(9, iy), magnitudes};
}

template <class T>
void expect_edges(const PlaneSet<T>& set, const EdgeRule& rule,
                  const std::vector<Edge<double>>& wanted) {
  for (const EdgeAlgorithm& algorithm : edge_methods_under_test()) {
    INFO(algorithm.name);
    const std::vector<Edge<T>> found = harness::find_edges(algorithm, set, rule);
    REQUIRE(found.size() == wanted.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      CHECK(std::abs(found[i].x - wanted[i].x) < 1e-5);
      CHECK(std::abs(found[i].y - wanted[i].y) < 1e-5);
      CHECK(std::abs(found[i].strength - wanted[i].strength) < 1e-5);
    }
  }
}

template <class Item>
bool have_same_bits(const std::vector<Item>& one, const std::vector<Item>& other) {
  return std::ranges::equal(as_bytes(std::span(one)), as_bytes(std::span(other)));
}

}  // namespace

TEMPLATE_TEST_CASE("an edge lies at the top of the parabola", "[edges]", float, double) {
  using T = TestType;
  // Through (-1, 4), (0, 10) and (1, 8), it peaks at (0.25, 10.25).
  expect_edges(patch<T>(10, 0, {0, 0, 0, 4, 10, 8, 0, 0, 0}), kTight, {{1.25, 1, 10.25}});
  expect_edges(patch<T>(-10, 0, {0, 0, 0, 4, 10, 8, 0, 0, 0}), kTight, {{1.25, 1, 10.25}});
  expect_edges(patch<T>(0, 10, {0, 8, 0, 0, 10, 0, 0, 4, 0}), kTight, {{1, 0.75, 10.25}});
  // Along (8, -6), r is 0.75: the same three values, 1.25 apart.
  expect_edges(patch<T>(8, -6, {99, 99, 9, 1, 10, 5, 5, 99, 99}), kTight, {{1.25, 0.8125, 10.25}});

  PlaneSet<T> wide{{5, 5}, std::vector<T>(25, 10), std::vector<T>(25, 0), std::vector<T>(25, 99)};
  std::copy_n(std::array<T, 5>{4, 99, 10, 99, 8}.begin(), 5, &wide.magnitude[10]);
  expect_edges(wide, {.border = 2, .step = 2}, {{2.5, 2, 10.25}});
  expect_edges(wide, {.border = 2}, {});
}

TEMPLATE_TEST_CASE("ties, weak samples and flat gradients follow the rule", "[edges]", float,
                   double) {
  using T = TestType;
  const std::vector<T> ridge = {0, 0, 0, 5, 10, 5, 0, 0, 0};
  expect_edges(patch<T>(10, 0, {0, 0, 0, 2, 10, 10, 0, 0, 0}), kTight, {{1.5, 1, 11}});
  expect_edges(patch<T>(10, 0, {0, 0, 0, 10, 10, 10, 0, 0, 0}), kTight, {});
  expect_edges(patch<T>(10, 0, ridge), {.threshold = 9.99, .border = 1}, {{1, 1, 10}});
  expect_edges(patch<T>(10, 0, ridge), {.threshold = 10, .border = 1}, {});
  expect_edges(patch<T>(1e-6, 0, ridge), kTight, {{1, 1, 10}});
  expect_edges(patch<T>(9e-7, -9e-7, ridge), kTight, {});
}

TEMPLATE_TEST_CASE("a sample that reads a non-finite value is no edge", "[edges]", float, double) {
  using T = TestType;
  using Limits = std::numeric_limits<T>;
  const std::vector<T> ridge = {0, 0, 0, 5, 10, 5, 0, 0, 0};
  for (const T bad : {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()}) {
    expect_edges(patch<T>(bad, 0, ridge), kTight, {});
    expect_edges(patch<T>(10, bad, ridge), kTight, {});
    // -0 counts as positive, so the falling diagonal is read, though with no weight.
    for (int place = 0; place < 9; ++place) {
      INFO(bad << " at " << place);
      PlaneSet<T> set = patch<T>(10, -0.0, ridge);
      set.magnitude[place] = bad;
      const bool is_read = place % 4 == 0 || place / 3 == 1;
      expect_edges(set, kTight, std::vector<Edge<double>>(is_read ? 0 : 1, {1, 1, 10}));
    }
  }
}

TEMPLATE_TEST_CASE("edge methods agree on small grids", "[edges][sanitize]", float, double) {
  Random random(1);
  std::int64_t edges = 0;
  for (const Grid grid : {Grid{0, 0}, {0, 7}, {1, 1}, {4, 3}, {37, 29}, {132, 35}}) {
    const auto set = random_planes<TestType>(grid, random);
    edges += expect_edge_agreement(set, kTight);
    edges += expect_edge_agreement(set, {.border = 11, .step = 9});
  }
  CHECK(edges > 500);
}

TEMPLATE_TEST_CASE("edge methods agree under any rule", "[edges]", float, double) {
  constexpr std::int32_t kLongest = std::numeric_limits<std::int32_t>::max();
  Random random(2);
  std::int64_t edges = 0;
  for (int round = 0; round < 40; ++round) {
    const std::int32_t width = round % 2 == 0 ? 4 * random.below(80) : random.below(80);
    const auto set = random_planes<TestType>({width, random.below(70)}, random);
    const std::int32_t step = round % 4 < 2 ? 1 : 1 + random.below(12);
    edges += expect_edge_agreement(set, {1.0 * random.below(4), step + random.below(4), step});
  }
  CHECK(edges > 5000);
  CHECK(expect_edge_agreement(random_planes<TestType>({8, 8}, random), {2, kLongest, kLongest}) ==
        0);
}

TEST_CASE("edge methods agree on large and on tall grids", "[edges]") {
  Random random(3);
  CHECK(expect_edge_agreement(random_planes<float>({2100, 2050}, random), {}) > 400'000);
  CHECK(expect_edge_agreement(random_planes<float>({3, 600'000}, random), kTight) > 40'000);
}

TEMPLATE_TEST_CASE("edge methods take unaligned arrays and stay within them", "[edges]", float,
                   double) {
  using T = TestType;
  constexpr T kGuard = 77;
  const Grid grid{40, 12};
  Random random(4);
  const PlaneSet<T> set = random_planes<T>(grid, random);
  std::vector<T> x(grid.samples());
  std::vector<T> y(grid.samples());
  find_edge_algorithm("edge-reference").run(set.view(), kTight, EdgeMaps<T>{x.data(), y.data()});
  const std::vector<T> blank(grid.samples(), kGuard);

  // All five lie in one block between guards, each in turn off its alignment.
  Resident resident(device_under_test());
  for (int moved = 0; moved < 5; ++moved) {
    const auto start_of = [&](int array) {
      return array * (grid.samples() + 8) + (array == moved ? 5 : 4);
    };
    const auto block_of = [&](const std::vector<std::vector<T>>& arrays) {
      std::vector<T> block(start_of(5), kGuard);
      for (int i = 0; i < 5; ++i) std::ranges::copy(arrays[i], &block[start_of(i)]);
      return block;
    };
    for (const EdgeAlgorithm& algorithm : edge_methods_under_test()) {
      INFO(algorithm.name << ", array " << moved);
      T* const block = resident.copy(block_of({set.ix, set.iy, set.magnitude, blank, blank}));
      const auto at = [&](int array) { return block + start_of(array); };
      algorithm.run(Planes<T>{grid, at(0), at(1), at(2)}, kTight, EdgeMaps<T>{at(3), at(4)},
                    resident.stream());
      const auto wanted = block_of({set.ix, set.iy, set.magnitude, x, y});
      CHECK(have_same_bits(resident.fetch(block, wanted.size()), wanted));
    }
  }
}

TEST_CASE("a short list gets the first edges and the count of all", "[edges]") {
  constexpr Edge<float> kGuard{7, 7, 7};
  Random random(5);
  const auto set = random_planes<float>({120, 90}, random);
  const auto all = harness::find_edges(find_edge_algorithm("edge-reference"), set, kTight);
  Resident resident(device_under_test());
  const Planes<float> planes{set.grid, resident.copy(set.ix), resident.copy(set.iy),
                             resident.copy(set.magnitude)};
  for (const EdgeAlgorithm& algorithm : edge_methods_under_test()) {
    const std::size_t bytes = algorithm.list_workspace_size<float>(set.grid).device;
    auto* const scratch = resident.room_for<std::byte>(bytes + 1);
    for (const std::int64_t capacity :
         {std::int64_t{0}, std::ssize(all) / 2, std::ssize(all) + 1}) {
      INFO(algorithm.name << ", room for " << capacity);
      std::vector wanted(all.size() + 1, kGuard);
      Edge<float>* const edges = resident.copy(wanted);
      auto* const count = resident.copy<std::int64_t>({-1});
      algorithm.run(planes, kTight, EdgeList<float>{edges, capacity, count},
                    {.device = {scratch + 1, bytes}}, resident.stream());
      std::copy_n(all.begin(), std::min(capacity, std::ssize(all)), wanted.begin());
      CHECK(resident.fetch(count, 1)[0] == std::ssize(all));
      CHECK(have_same_bits(resident.fetch(edges, wanted.size()), wanted));
    }
  }
}

}  // namespace nms::test
