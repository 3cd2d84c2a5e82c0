#include "harness/diagnosis/leniency.hpp"

#include <algorithm>
#include <map>

#include "harness/diagnosis/neighbours.hpp"
#include "harness/diagnosis/pair_judge.hpp"

namespace nms::harness {
namespace {

struct Freedom {
  bool ties;
  bool rounding;
};

// Checks whether greedy NMS could give the answer under the given freedom. If ties are free, each
// dropped row is taken to rank after the kept rows of equal score, which favours the answer most.
class Replay {
 public:
  Replay(const TestCase& prepared, const Rows& answer, Freedom freedom)
      : input_(prepared.set.view()),
        rule_(prepared.rule),
        judge_(prepared),
        freedom_(freedom),
        answer_(answer),
        ranked_(ranked_rows(prepared)),
        ranks_(ranks_by_row(prepared, ranked_)),
        is_kept_(input_.count) {}

  bool is_possible() {
    if (!take_answer()) return false;
    const Neighbours kept(input_, answer_, judge_.reach());
    const auto has_rival = [&](std::int32_t row) {
      return kept.any(row, [&](std::int32_t other) {
        return other != row && judge_.conflict(other, row) && !is_open(other, row);
      });
    };
    if (std::any_of(answer_.begin(), answer_.end(), has_rival)) return false;
    for (auto first = ranked_.begin(); first != ranked_.end();) {
      const auto last = std::find_if(first, ranked_.end(), [&](std::int32_t row) {
        return input_.image_of(row) != input_.image_of(*first);
      });
      if (!drops_are_justified({first, last}, kept)) return false;
      first = last;
    }
    return true;
  }

 private:
  struct Tally {
    std::int32_t count = 0;
    std::int32_t last = 0;
  };

  bool may_precede(std::int32_t a, std::int32_t b) const {
    return freedom_.ties ? input_.scores[a] >= input_.scores[b] : ranks_[a] <= ranks_[b];
  }

  bool is_open(std::int32_t a, std::int32_t b) const {
    return freedom_.rounding && judge_.is_at_threshold(a, b);
  }

  Tally& image_tally(std::int32_t row) { return by_image_[input_.image_of(row)]; }
  Tally& group_tally(std::int32_t row) {
    return by_group_[{input_.image_of(row), input_.class_of(row)}];
  }

  // Records the answer. Returns whether its rows are admitted, unique, ordered and within the caps.
  bool take_answer() {
    std::int32_t previous = -1;
    for (const std::int32_t row : answer_) {
      if (row < 0 || row >= input_.count || ranks_[row] < 0 || is_kept_[row]) return false;
      if (previous >= 0 && (input_.image_of(previous) == input_.image_of(row)
                                ? !may_precede(previous, row)
                                : input_.image_of(previous) > input_.image_of(row))) {
        return false;
      }
      is_kept_[row] = true;
      for (Tally* tally : {&image_tally(row), &group_tally(row)}) *tally = {tally->count + 1, row};
      if (image_tally(row).count > rule_.max_out || group_tally(row).count > rule_.max_per_class) {
        return false;
      }
      previous = row;
    }
    return true;
  }

  bool may_be_dropped(std::int32_t row, const Neighbours& kept) {
    const auto is_past = [&](const Tally& tally, std::int32_t cap) {
      return tally.count == cap && (cap == 0 || may_precede(tally.last, row));
    };
    return is_past(image_tally(row), rule_.max_out) ||
           is_past(group_tally(row), rule_.max_per_class) || kept.any(row, [&](std::int32_t other) {
             return may_precede(other, row) && (judge_.conflict(other, row) || is_open(other, row));
           });
  }

  // Checks that each dropped row has a reason. Any rows tied at the top-k cut may fill its places.
  bool drops_are_justified(std::span<const std::int32_t> image, const Neighbours& kept) {
    if (rule_.top_k == 0) return image_tally(image[0]).count == 0;
    std::int64_t places = std::min<std::int64_t>(std::ssize(image), rule_.top_k);
    const std::int32_t cut = image[places - 1];
    std::int64_t fillers = 0;
    for (const std::int32_t row : image) {
      if (!may_precede(row, cut)) {
        if (is_kept_[row]) return false;
      } else if (!is_kept_[row] && may_precede(cut, row)) {
        fillers += may_be_dropped(row, kept) ? 1 : 0;
      } else if (is_kept_[row] || may_be_dropped(row, kept)) {
        --places;
      } else {
        return false;
      }
    }
    return places >= 0 && fillers >= places;
  }

  BoxInput<double> input_;
  TypedRule<double> rule_;
  PairJudge judge_;
  Freedom freedom_;
  const Rows& answer_;
  Rows ranked_;
  Rows ranks_;
  std::vector<bool> is_kept_;
  std::map<std::int32_t, Tally> by_image_;
  std::map<std::pair<std::int32_t, std::int32_t>, Tally> by_group_;
};

}  // namespace

Verdict least_freedom(const TestCase& test_case, const Rows& answer) {
  const TestCase prepared = test_case.prepared();
  const auto allows = [&](Freedom freedom) {
    return Replay(prepared, answer, freedom).is_possible();
  };
  if (!allows({.ties = true, .rounding = true})) return Verdict::fault;
  if (allows({.ties = true, .rounding = false})) return Verdict::tie_order;
  return allows({.ties = false, .rounding = true}) ? Verdict::rounding
                                                   : Verdict::tie_order_and_rounding;
}

}  // namespace nms::harness
