// Every method, the reference too, prunes by a measure's search boxes. This tests that bound alone.
#include "algorithms/measures/overlap.hpp"
#include "tests/support/variants.hpp"

namespace nms::test {

namespace {

// Two boxes of any scale, far from the origin. Some have a side of 0.
template <class T>
Set<T> random_pair(bool may_lie_far_apart, Random& random) {
  const auto power = [&](double low, double high) {
    return std::pow(10, random.between(low, high));
  };
  const double scale = power(-5, 4);
  const double origin = scale * power(-2, 4);
  const double distance = scale * power(-2, may_lie_far_apart ? 5 : 0.5);
  const auto side = [&] { return random.below(30) == 0 ? 0 : scale * power(-1.5, 0); };
  Set<T> pair{{}, {2, 1}};
  for (int row = 0; row < 2; ++row) {
    const double x = origin + distance * random.between(0, 1) * row;
    const double y = origin + distance * random.between(0, 1) * row * random.below(2);
    pair.boxes.push_back({static_cast<T>(x), static_cast<T>(y), static_cast<T>(x + side()),
                          static_cast<T>(y + side())});
  }
  return pair;
}

// The pair's overlap, and whether its search boxes pass the pair test.
template <class T>
std::pair<T, bool> measure_and_prune(const Set<T>& pair, const Rule& given) {
  const TypedRule<T> rule(given);
  const MeasuredRow<T> a(rule, pair.view(), 0);
  const MeasuredRow<T> b(rule, pair.view(), 1);
  return {rule.variant.takes_corners ? nms::overlap_of(rule, a.search_box, b.search_box)
                                     : nms::overlap_of(rule, a.oriented, b.oriented),
          rule.pair.conflict(a.search_box, b.search_box)};
}

}  // namespace

TEMPLATE_TEST_CASE("no pair above the threshold is pruned, under any measure", "", float, double) {
  using T = TestType;
  Random random(91);
  for (const Variant& variant : every_other_rule()) {
    if (variant.policy() != Policy::fast) continue;
    INFO(name_of(variant));
    int counted = 0;
    int missed = 0;
    for (int round = 0; round < 30'000; ++round) {
      Set<T> pair = random_pair<T>(round % 2 != 0, random);
      if (variant.is_rotated()) pair = rotated_copy(pair, round % 3 == 0 ? 0 : 180, random);
      const T overlap = measure_and_prune(pair, rule_of(variant)).first;
      if (!(overlap > 0)) continue;
      ++counted;
      // The bound is tightest at the highest threshold that the pair still exceeds.
      if (!measure_and_prune(pair, rule_of(variant, std::nextafter(overlap, T{0}))).second)
        ++missed;
    }
    CHECK(counted > 1000);
    CHECK(missed == 0);
  }
}

}  // namespace nms::test
