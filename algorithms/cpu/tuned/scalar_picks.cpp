// Pick the best row that is left, and let it suppress or decay the others. The formulas and their
// order are the reference's.
#include "algorithms/cpu/tuned/scalar_picks.hpp"

#include <array>
#include <cmath>
#include <optional>

#include "algorithms/cpu/tuned/tuning.hpp"
#include "algorithms/measures/overlap.hpp"
#include "algorithms/policies/decay.hpp"

namespace nms::cpu {
namespace {

template <class T>
class ScalarPicks {
 public:
  explicit ScalarPicks(const Call<T>& call) : input_(call.input), rule_(call.rule) {
    for (std::int32_t place = 0; place < input_.count; ++place) {
      const std::int32_t row = rule_.ties.row_at(place, input_.count);
      const MeasuredRow<T>& own = rows_[place].emplace(rule_, input_, row);
      const T score = input_.scores[row];
      scores_[place] = !rule_.admits(own.search_box, score) ? kOut
                       : rule_.variant.decays               ? decayed(rule_.variant, score, 1)
                                                            : score;
    }
  }

  void pick_all(const TypedOutput<T>& output) {
    std::int32_t count = 0;
    for (std::int32_t best = 0; count < rule_.max_out && (best = best_place()) >= 0; ++count) {
      output.rows[count] = rows_[best]->row;
      if (output.scores != nullptr) output.scores[count] = scores_[best];
      scores_[best] = kOut;
      for (std::int32_t place = 0; place < input_.count; ++place) {
        if (!std::isnan(scores_[place])) apply(*rows_[best], place);
      }
    }
    *output.count = count;
  }

 private:
  static constexpr T kOut = NAN;  // The score of a row that is picked or dropped.

  // Or -1.
  std::int32_t best_place() const {
    std::int32_t best = -1;
    for (std::int32_t place = 0; place < input_.count; ++place) {
      if (!std::isnan(scores_[place]) && (best < 0 || scores_[place] > scores_[best])) best = place;
    }
    return best;
  }

  void apply(const MeasuredRow<T>& picked, std::int32_t place) {
    const MeasuredRow<T>& other = *rows_[place];
    if (input_.class_of(picked.row) != input_.class_of(other.row)) return;
    if (!rule_.variant.decays) {
      if (conflict(rule_, picked, other)) scores_[place] = kOut;
    } else if (const T overlap = counted_overlap(rule_, picked, other); overlap != 0) {
      log_decays_[place] += soft_log_decay(rule_.variant, overlap);
      scores_[place] =
          decayed(rule_.variant, input_.scores[other.row], std::exp(-log_decays_[place]));
    }
  }

  const BoxInput<T>& input_;
  const TypedRule<T>& rule_;
  // These go by place in the order of ties.
  std::array<std::optional<MeasuredRow<T>>, kMaxScalarRows> rows_;
  std::array<T, kMaxScalarRows> scores_{};
  std::array<double, kMaxScalarRows> log_decays_{};
};

}  // namespace

template <class T>
bool pick_by_scalar_tests(const Call<T>& call) {
  const TypedRule<T>& rule = call.rule;
  const Policy policy = rule.variant.policy;
  const bool picks =
      policy == Policy::greedy || policy == Policy::soft_linear || policy == Policy::soft_gaussian;
  if (call.input.count > kMaxScalarRows || call.input.images != nullptr || !picks ||
      rule.variant.finds_owners || lesser(rule.top_k, rule.max_per_class) < call.input.count)
    return false;
  ScalarPicks<T>(call).pick_all(call.output);
  return true;
}

template bool pick_by_scalar_tests(const Call<float>&);
template bool pick_by_scalar_tests(const Call<double>&);

}  // namespace nms::cpu
