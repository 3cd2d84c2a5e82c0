// Every method, the reference too, prunes by a measure's search boxes. This tests that bound alone.
#include "algorithms/measures/overlap.hpp"
#include "tests/support/variants.hpp"

namespace nms::test {

TEMPLATE_TEST_CASE("no pair above the threshold is pruned, under any measure", "", float, double) {
  using T = TestType;
  Random random(91);
  const auto power = [&](double low, double high) {
    return std::pow(10, random.between(low, high));
  };
  for (const Variant& variant : every_other_rule()) {
    if (variant.policy() != Policy::fast) continue;
    INFO(name_of(variant));
    int counted = 0;
    int missed = 0;
    for (int round = 0; round < 30'000; ++round) {
      const double scale = power(-5, 4);
      const double origin = scale * power(-2, 4);
      const double distance = scale * power(-2, round % 2 == 0 ? 0.5 : 5);
      const auto side = [&] { return random.below(30) == 0 ? 0 : scale * power(-1.5, 0); };
      Set<T> pair{{}, {2, 1}};
      for (int row = 0; row < 2; ++row) {
        const double x = origin + distance * random.between(0, 1) * row;
        const double y = origin + distance * random.between(0, 1) * row * random.below(2);
        pair.boxes.push_back({static_cast<T>(x), static_cast<T>(y), static_cast<T>(x + side()),
                              static_cast<T>(y + side())});
      }
      if (variant.is_rotated()) pair = turned(pair, round % 3 == 0 ? 0 : 180, random);
      const auto overlap_under = [&](const TypedRule<T>& rule) -> std::pair<T, bool> {
        const MeasuredRow<T> a(rule, pair.view(), 0);
        const MeasuredRow<T> b(rule, pair.view(), 1);
        return {rule.variant.takes_corners ? nms::overlap_of(rule, a.search_box, b.search_box)
                                           : nms::overlap_of(rule, a.oriented, b.oriented),
                rule.pair.conflict(a.search_box, b.search_box)};
      };
      const T overlap = overlap_under(TypedRule<T>(rule_of(variant))).first;
      if (!(overlap > 0)) continue;
      ++counted;
      // The bound is tightest at the highest threshold that the pair still exceeds.
      missed += overlap_under(TypedRule<T>(rule_of(variant, std::nextafter(overlap, T{0})))).second
                    ? 0
                    : 1;
    }
    CHECK(counted > 1000);
    CHECK(missed == 0);
  }
}

}  // namespace nms::test
