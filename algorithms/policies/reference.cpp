// cpu-reference for any policy, measure and shape. Each policy is written out for one image and
// class, and gives every row a new score, or NaN. Cost: the square of the rows of each image and
// class.
#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "algorithms/algorithm.hpp"
#include "algorithms/arena.hpp"
#include "algorithms/measures/overlap.hpp"
#include "algorithms/policies/decay.hpp"

namespace nms {
namespace {

template <class T>
struct Candidate {
  MeasuredRow<T> box;
  Group group;
  std::int32_t row;
  T score;
  double note;  // Soft: its log decay so far. Matrix: its largest overlap with a higher rank.
};

template <class T>
class PolicyReference {
 public:
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& /*rule*/) {
    return {.host = Arena::bytes_for<Buffers>(shape.count)};
  }

  static void run(const Call<T>& call) { PolicyReference(call).solve(); }

 private:
  using Rows = std::span<Candidate<T>>;

  struct Buffers {
    Buffers(Arena& arena, std::int32_t count) : rows(arena.take<Candidate<T>>(count)) {}
    Candidate<T>* rows;
  };

  static constexpr T kDropped = std::numeric_limits<T>::quiet_NaN();

  explicit PolicyReference(const Call<T>& call) : call_(call), rule_(call.rule) {}

  void solve() const {
    const auto image = [](const Candidate<T>& one) { return one.group.image; };
    const auto group = [](const Candidate<T>& one) {
      return std::pair(one.group.image, one.group.label);
    };
    const auto cap = [](std::int32_t most) {
      return [most](Rows part) {
        for (auto& one : part.subspan(std::min<std::size_t>(most, part.size())))
          one.score = kDropped;
      };
    };
    Rows rows = admitted();
    rows = for_each_part(rows, image, cap(rule_.top_k));
    rows = for_each_part(rows, group, [&](Rows part) { apply_policy(part); });
    rows = for_each_part(rows, group, cap(rule_.max_per_class));
    rows = for_each_part(rows, image, cap(rule_.max_out));

    *call_.output.count = static_cast<std::int32_t>(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      call_.output.rows[i] = rows[i].row;
      if (call_.output.scores != nullptr) call_.output.scores[i] = rows[i].score;
    }
  }

  Rows admitted() const {
    const BoxInput<T>& input = call_.input;
    Arena arena(call_.workspace.host);
    Candidate<T>* const rows = Buffers(arena, input.count).rows;
    std::size_t count = 0;
    for (std::int32_t row = 0; row < input.count; ++row) {
      const MeasuredRow<T> box(rule_, input, row);
      if (rule_.admits(box.search_box, input.scores[row]))
        rows[count++] = {box, input.group_of(row), row, input.scores[row], 0};
    }
    return {rows, count};
  }

  bool outranks(const Candidate<T>& a, const Candidate<T>& b) const {
    return a.score != b.score            ? a.score > b.score
           : rule_.ties.higher_row_first ? a.row > b.row
                                         : a.row < b.row;
  }

  // Calls step(rows) with the rows of each key, best first. Returns those that it did not drop.
  template <class KeyOf, class Step>
  Rows for_each_part(Rows rows, KeyOf key_of, Step step) const {
    std::sort(rows.begin(), rows.end(), [&](const auto& a, const auto& b) {
      return key_of(a) != key_of(b) ? key_of(a) < key_of(b) : outranks(a, b);
    });
    for (auto first = rows.begin(); first != rows.end();) {
      const auto last = std::find_if(
          first, rows.end(), [&](const auto& one) { return key_of(one) != key_of(*first); });
      step(Rows(first, last));
      first = last;
    }
    return without_dropped(rows);
  }

  static Rows without_dropped(Rows rows) {
    return {rows.begin(), std::remove_if(rows.begin(), rows.end(),
                                         [](const auto& one) { return std::isnan(one.score); })};
  }

  void apply_policy(Rows rows) const {
    switch (rule_.variant.policy) {
      case Policy::greedy:
        return suppress</*kByDroppedRows=*/false>(rows);
      case Policy::fast:
        return suppress</*kByDroppedRows=*/true>(rows);
      case Policy::soft_linear:
      case Policy::soft_gaussian:
        return decay_by_picks(rows);
      case Policy::matrix:
        return decay_at_once(rows);
    }
  }

  template <bool kByDroppedRows>
  void suppress(Rows rows) const {
    for (auto lower = rows.begin(); lower != rows.end(); ++lower) {
      const auto suppresses = [&](const Candidate<T>& higher) {
        return (kByDroppedRows || !std::isnan(higher.score)) &&
               conflict(rule_, higher.box, lower->box);
      };
      if (std::any_of(rows.begin(), lower, suppresses)) lower->score = kDropped;
    }
  }

  void decay_at_once(Rows rows) const {
    for (auto lower = rows.begin(); lower != rows.end(); ++lower) {
      double least = matrix_key(rule_.variant, 0, 0);
      for (const Candidate<T>& higher : Rows(rows.begin(), lower)) {
        const double overlap = counted_overlap(rule_, higher.box, lower->box);
        if (overlap == 0) continue;  // Its term is 1.
        lower->note = std::max(lower->note, overlap);
        least = std::min(least, matrix_key(rule_.variant, overlap, higher.note));
      }
      lower->score = decayed(rule_.variant, lower->score, matrix_factor(rule_.variant, least));
    }
  }

  // The rows not yet picked are those from `next` to `end`.
  void decay_by_picks(Rows rows) const {
    for (Candidate<T>& one : rows) one.score = decayed(rule_.variant, one.score, 1);
    const auto is_left = [](const Candidate<T>& one) { return !std::isnan(one.score); };
    auto end = std::partition(rows.begin(), rows.end(), is_left);
    for (auto next = rows.begin(); next != end; end = std::partition(next, end, is_left)) {
      std::iter_swap(next, std::min_element(next, end, [&](const auto& a, const auto& b) {
                       return outranks(a, b);
                     }));
      const MeasuredRow<T> picked = next++->box;
      for (Candidate<T>& other : Rows(next, end)) {
        const T overlap = counted_overlap(rule_, picked, other.box);
        if (overlap == 0) continue;
        other.note += soft_log_decay(rule_.variant, overlap);
        other.score = decayed(rule_.variant, call_.input.scores[other.row], std::exp(-other.note));
      }
    }
  }

  const Call<T>& call_;
  const TypedRule<T>& rule_;
};

}  // namespace

Method cpu_reference_policies() { return make_method<PolicyReference>(); }

}  // namespace nms
