#include "harness/checking/score_bounds.hpp"

#include <cmath>

#include "algorithms/suppress.hpp"
#include "algorithms/variants/formulas.hpp"

namespace nms::harness {
namespace {

// An IoU takes about ten roundings, in whatever order a port makes them. The same allowance, as a
// share, covers a weight and the product.
template <class T>
constexpr double kSlack = 16 * Scalar<T>::kEpsilon;

// A port that clips in the boxes' precision loses digits to the corners' coordinates.
template <class T>
constexpr double kPolygonSlack = sizeof(T) == sizeof(float) ? 1e-5 : 1e-9;

Bounds around(double iou, double slack) {
  return iou == 0 ? Bounds{0, 0} : Bounds{std::max(iou - slack, 0.0), std::min(iou + slack, 1.0)};
}

// By more than float64 could misplace them.
bool lie_well_apart(Oriented a, const Oriented& b) {
  const double margin = 1e-12 * (a.half_width + a.half_height + b.half_width + b.half_height);
  a.half_width += margin;
  a.half_height += margin;
  return b.seen_from(a).lies_beside(a) || a.seen_from(b).lies_beside(b);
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
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (variant_.kind == RuleKind::rotated) {
      const RotatedRow<T> rotated(rule_, input, row);
      boxes_.push_back(rotated.bounding_box);
      rotated_.push_back(rotated.exact);
    } else {
      const bool is_valid = rule_.admits(input.boxes[row], input.scores[row]);
      boxes_.push_back(is_valid ? rule_.repaired(input.boxes[row]) : input.boxes[row]);
    }
  }
  const Rule keep_all{.iou_threshold = 1,
                      .score_min = rule.score_min,
                      .top_k = rule.top_k,
                      .convention = {.higher_row_first = rule.convention.higher_row_first,
                                     .keep_score_min = rule.convention.keep_score_min}};
  candidates_ =
      suppress<T>({input.count, boxes_.data(), input.scores, nullptr, input.images}, keep_all);

  std::map<std::pair<std::int32_t, std::int32_t>, std::vector<typename BoxTree<T>::Item>> groups;
  std::int32_t rank = 0;
  for (const std::int32_t row : candidates_) {
    ranks_[row] = rank++;
    const bool stays = !variant_.changes_scores() || input.scores[row] > rule_.variant.score_floor;
    score_bounds_[row] = {{input.scores[row], input.scores[row]}, stays, stays};
    auto& items = groups[{input.image_of(row), input.class_of(row)}];
    if (stays) items.push_back({with_ordered_corners(boxes_[row]), row});
  }
  for (auto& [group, items] : groups) trees_.emplace(group, std::move(items));
  if (variant_.kind == RuleKind::fast) apply_fast();
  if (variant_.kind == RuleKind::matrix) apply_matrix();
}

// Until visit(other) returns true.
template <class T>
template <class Visit>
void ScoreBounds<T>::for_each_neighbour(std::int32_t row, Visit visit) const {
  const Box<T> box = with_ordered_corners(boxes_[row]);
  const T pad = 2 * rule_.pair.pad;
  trees_.at({input_.image_of(row), input_.class_of(row)})
      .find({box.x1 - pad, box.y1 - pad, box.x2 + pad, box.y2 + pad},
            [&](const auto& item) { return item.row != row && visit(item.row); });
}

template <class T>
Bounds ScoreBounds<T>::iou_of(std::int32_t a, std::int32_t b) const {
  return around(counted_iou(PairTest<T>{0, rule_.pair.pad}, boxes_[a], boxes_[b]), kSlack<T>);
}

template <class T>
Bounds ScoreBounds<T>::soft_weight(Bounds iou) const {
  const auto weight = [&](double at) {
    if (variant_.kind == RuleKind::soft_gaussian) return std::exp(-at * at / rule_.variant.sigma);
    return at > rule_.variant.threshold ? 1 - at : 1;
  };
  return {weight(iou.high), weight(iou.low)};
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
  Bounds value = iou_of(higher, lower);
  if (value.high == 0) return;
  if (variant_.kind == RuleKind::rotated) {
    const double iou = rotated_overlap(rule_.variant, rotated_[higher], rotated_[lower]);
    if (!(iou > 0) && lie_well_apart(rotated_[higher], rotated_[lower])) return;
    value = around(iou > 0 ? iou : Scalar<double>::kSmallestNormal, kPolygonSlack<T>);
  } else {
    const double penalty = distance_penalty(rule_.variant, boxes_[higher], boxes_[lower]);
    value = {value.low - penalty, value.high - penalty};
  }
  RowBounds& bounds = score_bounds_[lower];
  bounds.must_stay &= value.high <= rule_.variant.threshold;
  bounds.may_stay &= value.low <= rule_.variant.threshold;
  if (!bounds.may_stay) bounds.culprit = higher;
}

// It has the contract's pair test and no other arithmetic, and so no tolerance.
template <class T>
void ScoreBounds<T>::apply_fast() {
  for (const std::int32_t row : candidates_) {
    for_each_neighbour(row, [&](std::int32_t other) {
      if (ranks_[other] > ranks_[row] || !rule_.pair.conflict(boxes_[other], boxes_[row]))
        return false;
      score_bounds_[row] = {.culprit = other};
      return true;
    });
  }
}

template <class T>
void ScoreBounds<T>::apply_matrix() {
  const auto term = [&](double iou, double largest) {
    if (iou <= largest) return 1.0;
    return variant_.linear_kernel
               ? (1 - iou) / (1 - largest)
               : std::exp(-rule_.variant.sigma * (iou * iou - largest * largest));
  };
  std::vector<Bounds> largest(input_.count, {0, 0});
  for (const std::int32_t row : candidates_) {
    if (!score_bounds_[row].may_stay) continue;
    Bounds least{1, 1};
    std::int32_t culprit = -1;
    for_each_neighbour(row, [&](std::int32_t other) {
      if (ranks_[other] > ranks_[row]) return false;
      const Bounds iou = iou_of(other, row);
      largest[row] = {std::max(largest[row].low, iou.low), std::max(largest[row].high, iou.high)};
      const Bounds own{term(iou.high, largest[other].low), term(iou.low, largest[other].high)};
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
  if (variant_.kind == RuleKind::fast || variant_.kind == RuleKind::matrix) return;
  for_each_neighbour(row, [&](std::int32_t other) {
    if (score_bounds_[other].is_listed || !score_bounds_[other].may_stay) return false;
    if (!variant_.is_soft()) {
      test_pair(row, other);
    } else if (const Bounds weight = soft_weight(iou_of(row, other)); weight.low < 1) {
      decay(other, weight, /*culprit=*/row);  // NOLINT(readability-suspicious-call-argument)
      tell(other);
    }
    return false;
  });
}

template class ScoreBounds<float>;
template class ScoreBounds<double>;

}  // namespace nms::harness
