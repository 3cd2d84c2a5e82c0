#include "harness/checking/score_bounds.hpp"

#include <cmath>

#include "algorithms/shapes/outlines.hpp"
#include "algorithms/suppress.hpp"

namespace nms::harness {
namespace {

// The share of a score that a weight and its product may be off by, in whatever order a port
// rounds.
template <class T>
constexpr double kSlack = 16 * Scalar<T>::kEpsilon;

// By more than float64 could misplace them.
bool lie_well_apart(Oriented a, const Oriented& b) {
  const double margin = 1e-12 * (a.half_width + a.half_height + b.half_width + b.half_height);
  a.half_width += margin;
  a.half_height += margin;
  return b.seen_from(a).lies_beside(a) || a.seen_from(b).lies_beside(b);
}

// How far a correct port that computes in T may be from an overlap. Polygons and lidar boxes are
// clipped, as rotated boxes are. A volume takes more roundings than an area.
template <class T>
double tolerance_of(BoxShape shape) {
  if (shape == BoxShape::mask) return 16 * Scalar<T>::kEpsilon;
  if (shape == BoxShape::box_3d) return 32 * Scalar<T>::kEpsilon;
  return measures::Defaults::tolerance<T>(Oriented{}, Oriented{}, 0);
}

Bounds within(double slack, double overlap) {
  return {std::max(overlap - slack, 0.0), std::clamp(overlap + slack, 0.0, 1.0)};
}

}  // namespace

template <class T>
ScoreBounds<T>::ScoreBounds(BoxInput<T> input, const Rule& rule)
    : input_(input),
      variant_(rule.variant),
      rule_(rule),
      score_bounds_(input.count),
      factors_(input.count, {1, 1}),
      ranks_(input.count) {
  if (!comes_as_boxes(variant_.chosen_shape())) find_outlines(rule);
  // Where a search box depends on the threshold, half of it gives a wider one than the methods use.
  // A bound that is too tight then shows as a wrong answer. tests/unit/search_boxes.cpp tests the
  // bounds themselves.
  TypedRule<T> generous = rule_;
  generous.variant.threshold /= 2;
  std::vector<Box<T>> boxes;
  boxes.reserve(input.count);
  for (std::int32_t row = 0; row < input.count; ++row)
    boxes.push_back(rows_.emplace_back(generous, input_, row).search_box);
  const Rule keep_all{.iou_threshold = 1,
                      .score_min = rule.score_min,
                      .top_k = rule.top_k,
                      .convention = {.higher_row_first = rule.convention.higher_row_first,
                                     .keep_score_min = rule.convention.keep_score_min}};
  candidates_ =
      suppress<T>({input.count, boxes.data(), input.scores, nullptr, input.images}, keep_all);

  std::map<std::pair<std::int32_t, std::int32_t>, std::vector<typename BoxTree<T>::Item>> groups;
  std::int32_t rank = 0;
  for (const std::int32_t row : candidates_) {
    ranks_[row] = rank++;
    const bool stays = !variant_.decays() || input.scores[row] > rule_.variant.score_floor;
    score_bounds_[row] = {{input.scores[row], input.scores[row]}, stays, stays};
    auto& items = groups[{input.image_of(row), input.class_of(row)}];
    if (stays) items.push_back({with_ordered_corners(boxes[row]), row});
  }
  for (auto& [group, items] : groups) trees_.emplace(group, std::move(items));
  if (variant_.policy() == Policy::fast) apply_fast();
  if (variant_.policy() == Policy::matrix) apply_matrix();
}

template <class T>
void ScoreBounds<T>::find_outlines(const Rule& rule) {
  const Shape shape = input_.shape();
  outlines_.resize(Arena::bytes_for<OutlinedRows<T>>(shape, rule));
  Arena arena(outlines_);
  OutlinedRows<T>(arena, shape, rule).fill(input_, rule_, Device::cpu, nullptr);
}

// Until visit(other) returns true.
template <class T>
template <class Visit>
void ScoreBounds<T>::for_each_neighbour(std::int32_t row, Visit visit) const {
  const Box<T> box = with_ordered_corners(rows_[row].search_box);
  const T pad = 2 * rule_.pair.pad;
  trees_.at({input_.image_of(row), input_.class_of(row)})
      .find({box.x1 - pad, box.y1 - pad, box.x2 + pad, box.y2 + pad},
            [&](const auto& item) { return item.row != row && visit(item.row); });
}

// Whether two lidar boxes that touch have an overlap depends on the last bit of a sine.
template <class T>
Bounds ScoreBounds<T>::outline_bounds(std::int32_t a, std::int32_t b) const {
  const BoxShape shape = rule_.variant.shape;
  const double slack = tolerance_of<T>(shape);
  if (const double overlap = overlap_of_outlines(rule_, a, b); overlap > 0)
    return within(slack, overlap);
  if (shape != BoxShape::lidar) return {0, 0};
  const Oriented& one = rule_.outlines.footprints[a];
  const Oriented& other = rule_.outlines.footprints[b];
  const bool may_touch =
      !lie_well_apart(one, other) && !(pair_areas(rule_, one, other).iou() > slack);
  return {0, may_touch ? slack : 0};
}

template <class T>
Bounds ScoreBounds<T>::overlap_bounds(std::int32_t a, std::int32_t b) const {
  const MeasuredRow<T>& one = rows_[a];
  const MeasuredRow<T>& other = rows_[b];
  const PairTest<T> any_intersection{0, rule_.pair.pad, Formula::product};
  if (!any_intersection.conflict(one.search_box, other.search_box)) return {0, 0};
  if (rule_.variant.has_outlines) return outline_bounds(a, b);
  const auto around = [&](const auto& first, const auto& second, bool may_touch) -> Bounds {
    double overlap = overlap_of(rule_, first, second);
    if (std::isnan(overlap)) overlap = 0;
    if (overlap == 0 && !may_touch) return {0, 0};
    const double slack = measures::All::visit(rule_.variant.measure, [&](auto measure) {
      return decltype(measure)::template tolerance<T>(first, second, overlap);
    });
    return within(slack, overlap);
  };
  if (rule_.variant.takes_corners) return around(one.search_box, other.search_box, false);
  return around(one.oriented, other.oriented, !lie_well_apart(one.oriented, other.oriented));
}

template <class T>
Bounds ScoreBounds<T>::soft_weight(Bounds overlap) const {
  const auto weight = [&](double at) {
    if (variant_.policy() == Policy::soft_gaussian) return std::exp(-at * at / rule_.variant.sigma);
    return at > rule_.variant.threshold ? 1 - at : 1;
  };
  // A Gaussian weight may round to 1, yet several such lower a score where logarithms are summed.
  const bool decays = variant_.policy() == Policy::soft_gaussian && overlap.high > 0;
  return {std::min(weight(overlap.high), decays ? std::nextafter(1.0, 0.0) : 1.0),
          weight(overlap.low)};
}

template <class T>
void ScoreBounds<T>::decay(std::int32_t row, Bounds weight, std::int32_t culprit) {
  constexpr double kLostFactor = Scalar<double>::kSmallestNormal;
  constexpr double kLostScore = Scalar<T>::kSmallestNormal;
  if (weight.low >= 1) return;
  Bounds& factor = factors_[row];
  factor = {factor.low * weight.low * (1 - kSlack<T>),
            std::min(factor.high * weight.high * (1 + kSlack<T>), 1.0)};
  RowBounds& bounds = score_bounds_[row];
  const double score = input_.scores[row];
  bounds.score = {factor.low > kLostFactor ? score * factor.low - kLostScore : 0,
                  score * std::max(factor.high, kLostFactor) + kLostScore};
  bounds.may_stay = bounds.score.high > rule_.variant.score_floor;
  bounds.must_stay = bounds.score.low > rule_.variant.score_floor;
  bounds.culprit = culprit;
}

template <class T>
void ScoreBounds<T>::test_pair(std::int32_t higher, std::int32_t lower) {
  Bounds value{0, 0};
  if (!rule_.variant.is_box_iou) {
    value = overlap_bounds(higher, lower);
  } else if (conflict(rule_, rows_[higher], rows_[lower])) {
    value = {HUGE_VAL, HUGE_VAL};  // The contract's pair test has no tolerance.
  }
  RowBounds& bounds = score_bounds_[lower];
  bounds.must_stay &= value.high <= rule_.variant.threshold;
  bounds.may_stay &= value.low <= rule_.variant.threshold;
  if (!bounds.may_stay) bounds.culprit = higher;
}

template <class T>
void ScoreBounds<T>::apply_fast() {
  for (const std::int32_t row : candidates_) {
    for_each_neighbour(row, [&](std::int32_t other) {
      if (ranks_[other] < ranks_[row]) test_pair(other, row);
      return !score_bounds_[row].may_stay;
    });
  }
}

template <class T>
void ScoreBounds<T>::apply_matrix() {
  const auto term = [&](double overlap, double largest) {
    if (overlap <= largest) return 1.0;
    return variant_.linear_kernel
               ? (1 - overlap) / (1 - largest)
               : std::exp(-rule_.variant.sigma * (overlap * overlap - largest * largest));
  };
  std::vector<Bounds> largest(input_.count, {0, 0});
  for (const std::int32_t row : candidates_) {
    if (!score_bounds_[row].may_stay) continue;
    Bounds least{1, 1};
    std::int32_t culprit = -1;
    for_each_neighbour(row, [&](std::int32_t other) {
      if (ranks_[other] > ranks_[row]) return false;
      const Bounds overlap = overlap_bounds(other, row);
      largest[row] = {std::max(largest[row].low, overlap.low),
                      std::max(largest[row].high, overlap.high)};
      const Bounds own{term(overlap.high, largest[other].low),
                       term(overlap.low, largest[other].high)};
      if (own.high < least.high) culprit = other;
      least = {std::min(least.low, own.low), std::min(least.high, own.high)};
      return false;
    });
    decay(row, least, culprit);
  }
}

template <class T>
void ScoreBounds<T>::pick(std::int32_t row, const std::function<void(std::int32_t)>& tell) {
  score_bounds_[row].is_listed = true;
  if (variant_.policy() == Policy::fast || variant_.policy() == Policy::matrix) return;
  for_each_neighbour(row, [&](std::int32_t other) {
    if (score_bounds_[other].is_listed || !score_bounds_[other].may_stay) return false;
    if (!variant_.is_soft()) {
      test_pair(row, other);
    } else if (const Bounds weight = soft_weight(overlap_bounds(row, other)); weight.low < 1) {
      decay(other, weight, /*culprit=*/row);  // NOLINT(readability-suspicious-call-argument)
      tell(other);
    }
    return false;
  });
}

template class ScoreBounds<float>;
template class ScoreBounds<double>;

}  // namespace nms::harness
