#include "harness/checking/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/checking/score_bounds.hpp"

namespace nms::harness {
namespace {

using Fault = std::optional<std::string>;

template <class T>
class Replay {
 public:
  Replay(BoxInput<T> input, const Rule& rule, std::span<const std::int32_t> rows)
      : input_(input),
        rows_(rows),
        variant_(rule.variant),
        rule_(rule),
        score_bounds_(input, rule),
        keys_(input.count) {
    for (const std::int32_t row : score_bounds_.candidates())
      owed_.insert(keys_[row] = key_of(row));
  }

  Fault take(std::int32_t row, const ListedScore* listed) {
    if (row < 0 || row >= input_.count) return fmt::format("there is no row {}", row);
    const RowBounds& bounds = score_bounds_[row];
    if (bounds.is_listed) return fmt::format("row {} is listed twice", row);
    if (!bounds.may_stay) return why_not(row);
    if (Fault fault = fault_in_place(row)) return fault;
    if (listed != nullptr && !(listed->value + listed->slack >= bounds.score.low &&
                               listed->value - listed->slack <= bounds.score.high)) {
      const bool look_alike =
          fmt::format("{:.9g}", listed->value) == fmt::format("{:.9g}", middle_of(row));
      return fmt::format(
          "row {0} has the score {1:.{3}g} in the answer, but {2:.{3}g} under the rule", row,
          listed->value, middle_of(row), look_alike ? 17 : 9);
    }
    ++in_image_[input_.image_of(row)];
    ++in_class_[{input_.image_of(row), input_.class_of(row)}];
    previous_ = row;
    score_bounds_.pick(row, [&](std::int32_t lowered) {
      if (owed_.erase(keys_[lowered]) > 0) owed_.insert(keys_[lowered] = key_of(lowered));
    });
    return std::nullopt;
  }

  Fault finish() {
    const std::optional<std::int32_t> row = best_owed();
    return row ? Fault(missing(*row)) : std::nullopt;
  }

 private:
  // Ascends in the order of the answer, by the lowest score that a row may have.
  using Key = std::tuple<std::int32_t, double, std::int32_t>;

  std::int32_t place_of(std::int32_t row) const { return rule_.ties.row_at(row, input_.count); }
  Key key_of(std::int32_t row) const {
    return {input_.image_of(row), -score_bounds_[row].score.low, place_of(row)};
  }

  double middle_of(std::int32_t row) const {
    const Bounds score = score_bounds_[row].score;
    return score.low / 2 + score.high / 2;
  }

  std::string missing(std::int32_t row) const {
    return fmt::format("row {}, with the score {:.9g}, is missing", row, middle_of(row));
  }

  bool has_room(std::int32_t row) {
    return in_image_[input_.image_of(row)] < rule_.max_out &&
           in_class_[{input_.image_of(row), input_.class_of(row)}] < rule_.max_per_class;
  }

  // The first row that the rest of the answer must have.
  std::optional<std::int32_t> best_owed() {
    for (; !owed_.empty(); owed_.erase(owed_.begin())) {
      const std::int32_t row = place_of(std::get<2>(*owed_.begin()));
      if (score_bounds_[row].must_stay && !score_bounds_[row].is_listed && has_room(row))
        return row;
    }
    return std::nullopt;
  }

  // Only scores that nothing has lowered are known well enough to tie.
  bool surely_precedes(std::int32_t a, std::int32_t b) const {
    if (input_.image_of(a) != input_.image_of(b)) return input_.image_of(a) < input_.image_of(b);
    const Bounds one = score_bounds_[a].score;
    const Bounds other = score_bounds_[b].score;
    const bool are_tied = one.low == one.high && other.low == other.high && one.low == other.low;
    return are_tied ? place_of(a) < place_of(b) : one.low > other.high;
  }

  Fault fault_in_place(std::int32_t row) {
    if (!has_room(row)) return fmt::format("row {} is past a cap", row);
    const auto misordered = [&](std::int32_t first, std::int32_t second) {
      if (input_.image_of(first) != input_.image_of(second))
        return fault_in_image_order(first, second);
      return fmt::format("row {}, with the score {:.9g}, must come before row {}, with {:.9g}",
                         first, middle_of(first), second, middle_of(second));
    };
    if (previous_ && surely_precedes(row, *previous_)) return misordered(row, *previous_);
    const std::optional<std::int32_t> best = best_owed();
    if (!best || !surely_precedes(*best, row)) return std::nullopt;
    return std::ranges::count(rows_, *best) > 0 ? misordered(*best, row) : missing(*best);
  }

  std::string why_not(std::int32_t row) const {
    const std::int32_t culprit = score_bounds_[row].culprit;
    if (culprit < 0) return fmt::format("row {} is invalid, or does not pass the filters", row);
    if (!variant_.decays()) return fmt::format("row {} is suppressed by row {}", row, culprit);
    return fmt::format("row {} has lowered row {} to {:.9g}, which is not above the floor", culprit,
                       row, middle_of(row));
  }

  BoxInput<T> input_;
  std::span<const std::int32_t> rows_;  // The whole answer.
  Variant variant_;
  TypedRule<T> rule_;
  ScoreBounds<T> score_bounds_;
  std::vector<Key> keys_;  // By row, as `owed_` holds them.
  std::set<Key> owed_;
  std::map<std::int32_t, std::int32_t> in_image_;
  std::map<std::pair<std::int32_t, std::int32_t>, std::int32_t> in_class_;
  std::optional<std::int32_t> previous_;
};

}  // namespace

std::string fault_in_image_order(std::int32_t first, std::int32_t second) {
  return fmt::format(
      "row {} must come before row {}, which is of a later image; the rows go by image and then by "
      "score, unless you give --any-order",
      first, second);
}

template <class T>
std::optional<std::string> fault_in_replay(BoxInput<T> input, const Rule& rule,
                                           std::span<const std::int32_t> rows,
                                           std::span<const ListedScore> scores) {
  if (rule.agnostic) input.classes = nullptr;
  Replay<T> replay(input, rule, rows);
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (const Fault fault = replay.take(rows[place], scores.empty() ? nullptr : &scores[place])) {
      return fmt::format("at position {}, {}", place, *fault);
    }
  }
  return replay.finish();
}

template Fault fault_in_replay(BoxInput<float>, const Rule&, std::span<const std::int32_t>,
                               std::span<const ListedScore>);
template Fault fault_in_replay(BoxInput<double>, const Rule&, std::span<const std::int32_t>,
                               std::span<const ListedScore>);

}  // namespace nms::harness
