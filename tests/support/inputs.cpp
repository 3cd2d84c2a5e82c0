#include "tests/support/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "datasets/catalog.hpp"

namespace nms::test {
namespace {

template <class Values>
auto pick(const Values& values, Random& random) {
  return values[random.below(static_cast<std::int32_t>(values.size()))];
}

// Half of the columns count from 0, as a detector's do, and the others span all of int32. A row
// takes the lower of two draws, so that the groups differ in size.
Rows draw_ids(std::int32_t count, int distinct, Random& random) {
  if (distinct <= 1) return {};
  Rows ids = {std::numeric_limits<std::int32_t>::max(), std::numeric_limits<std::int32_t>::min(), 0,
              -1};
  while (std::ssize(ids) < distinct) ids.push_back(static_cast<std::int32_t>(random.bits()));
  if (random.below(2) == 0) std::iota(ids.begin(), ids.end(), 0);
  Rows column(count);
  for (std::int32_t& id : column)
    id = ids[std::min({random.below(distinct), random.below(distinct)})];
  return column;
}

}  // namespace

template <class T>
Set<T> generated(const std::string& generator, std::int32_t count, std::uint64_t seed) {
  const Set<float> source = datasets::load(fmt::format("{}:{}", generator, count), seed).set;
  Set<T> set{.scores = {source.scores.begin(), source.scores.end()}};
  for (const auto& [x1, y1, x2, y2] : source.boxes) set.boxes.push_back({x1, y1, x2, y2});
  return set;
}

template <class T>
void add_groups(Set<T>& set, int classes, int images, Random& random) {
  set.classes = draw_ids(set.size(), classes, random);
  set.images = draw_ids(set.size(), images, random);
}

template <class T>
void add_oddities(Set<T>& set, Random& random) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
  constexpr std::array<T, 7> kScores = {kNan, -kNan, kInfinity, -kInfinity, 0.0, -0.0, -1.5};
  constexpr std::array<T, 3> kCoordinates = {kNan, kInfinity, -kInfinity};
  constexpr std::array kCorners = {&Box<T>::x1, &Box<T>::y1, &Box<T>::x2, &Box<T>::y2};
  for (std::int32_t row = 0; row < set.size(); ++row) {
    Box<T>& box = set.boxes[row];
    const int kind = random.below(60);
    if (kind <= 1) set.scores[row] = pick(kScores, random);
    if (kind == 2) box.*pick(kCorners, random) = pick(kCoordinates, random);
    if (kind == 3) std::swap(box.x1, box.x2);
    if (kind == 4) box = {box.x2, box.y2, box.x1, box.y1};
    if (kind == 5) box.y2 = box.y1;
  }
}

template <class T>
Set<T> extreme_boxes(std::int32_t count, Random& random) {
  using Limits = std::numeric_limits<T>;
  const int lowest = Limits::min_exponent - Limits::digits;
  const auto any_exponent = [&] { return lowest + random.below(Limits::max_exponent - lowest); };
  const auto finite = [](long double value) {
    return static_cast<T>(std::clamp<long double>(value, -Limits::max(), Limits::max()));
  };

  Set<T> set;
  while (set.size() < count) {
    const int x_exponent = random.below(2) == 0 ? any_exponent() : any_exponent() / 2;
    const int y_exponent = pick(std::array{x_exponent, any_exponent(),
                                           lowest - x_exponent + random.below(Limits::digits + 4),
                                           Limits::max_exponent - x_exponent - random.below(4)},
                                random);
    const long double width = std::ldexp(1.0L, x_exponent);
    const long double height = std::ldexp(1.0L, y_exponent);
    const auto offset = [&] {
      const double sign = random.below(3) - 1;
      return std::ldexp(sign, random.below(Limits::digits + 1));
    };
    const std::array origin = {width * offset(), height * offset()};
    const double spread = pick(std::array{0.02, 0.3, 1.0}, random);
    const auto near = [&](double value) { return value + random.between(-spread, spread); };
    for (int left = 1 + random.below(12); left > 0 && set.size() < count; --left) {
      set.boxes.push_back(
          {finite(origin[0] + width * near(0)), finite(origin[1] + height * near(0)),
           finite(origin[0] + width * near(1)), finite(origin[1] + height * near(1))});
      set.scores.push_back(static_cast<T>(random.between(-1, 1)));
    }
  }
  return set;
}

Rule random_rule(std::int32_t count, Random& random) {
  const auto any_cap = [&]() -> std::optional<std::int32_t> {
    if (random.below(3) != 0) return std::nullopt;
    return pick(std::array{0, 1, 3, 10, count / 8, count / 2, count, kNoLimit}, random);
  };
  Rule rule{pick(std::array{0.0, 0.05, 0.3, 0.5, 0.7, 0.95, 1.0, random.between(0, 1)}, random)};
  if (random.below(3) == 0) rule.score_min = pick(std::array{-1.0, 0.0, 0.25, 0.9, 2.0}, random);
  rule.top_k = any_cap();
  rule.max_per_class = any_cap();
  rule.max_out = any_cap();
  rule.agnostic = random.below(6) == 0;
  return rule;
}

Convention random_convention(Random& random) {
  const auto coin = [&] { return random.below(2) == 0; };
  return {
      coin(), coin(), pick(std::array{Overlap::divide, Overlap::multiply, Overlap::opencv}, random),
      coin(), coin(), coin(),
      coin()};
}

std::string describe(const Shape& shape, const Rule& rule) {
  const auto text = [](auto value) { return value ? fmt::to_string(*value) : "none"; };
  const Convention& parts = rule.convention;
  return fmt::format(
      "{} rows, classes {}, images {}, iou {}, score-min {}, top-k {}, max-per-class {}, max-out "
      "{}, agnostic {}, >= {}, +1 {}, overlap {}, double {}, higher {}, repair {}, score >= {}",
      shape.count, shape.has_classes, shape.has_images, rule.iou_threshold, text(rule.score_min),
      text(rule.top_k), text(rule.max_per_class), text(rule.max_out), rule.agnostic,
      parts.suppress_at_threshold, parts.plus_one, static_cast<int>(parts.overlap),
      parts.double_threshold, parts.higher_row_first, parts.repair_corners, parts.keep_score_min);
}

template Set<float> generated(const std::string&, std::int32_t, std::uint64_t);
template Set<double> generated(const std::string&, std::int32_t, std::uint64_t);
template void add_groups(Set<float>&, int, int, Random&);
template void add_groups(Set<double>&, int, int, Random&);
template void add_oddities(Set<float>&, Random&);
template void add_oddities(Set<double>&, Random&);
template Set<float> extreme_boxes(std::int32_t, Random&);
template Set<double> extreme_boxes(std::int32_t, Random&);

}  // namespace nms::test
