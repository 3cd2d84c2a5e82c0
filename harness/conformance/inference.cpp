#include "harness/conformance/inference.hpp"

#include <algorithm>
#include <set>

#include "harness/diagnosis/deviations.hpp"
#include "harness/diagnosis/matching.hpp"

namespace nms::harness {
namespace {

// A deviation may break this many explained answers, since those may have matched by chance.
constexpr int kMaxCoincidences = 2;

// Large cases are slow to model, so a deviation is dropped after it misses a few of them.
constexpr std::int32_t kCheapRows = 300;
constexpr int kCostlyTries = 3;

constexpr std::size_t kAnswersToFitTo = 4;

// Scores that are closer than this say nothing for or against a deviation.
constexpr double kTellingScoreGap = 1e-3;

class Inference {
 public:
  explicit Inference(std::vector<Evidence> evidence) : evidence_(std::move(evidence)) {
    std::stable_sort(evidence_.begin(), evidence_.end(), [](const auto& a, const auto& b) {
      return a.test_case->set.size() < b.test_case->set.size();
    });
  }

  Model run() {
    do {
      model_.clear();
      most_explained_ = -1;
      while (improve()) continue;
    } while (rule_out_a_refuted_deviation());
    // An unknown fault can mimic a known one in a single answer.
    const int least_in_favour = leaves_a_fault() ? 2 : 1;
    for (const Deviation& deviation : Model(model_)) {
      if (!is_supported(deviation, least_in_favour)) model_ = without(model_, deviation.name);
    }
    return model_;
  }

 private:
  std::vector<Deviation> candidates() const {
    TestCase with_all_columns = evidence_[0].test_case->with_rows({});
    with_all_columns.set = {{{}}, {0}, {0}, {0}};
    std::vector<Deviation> all = known_deviations(with_all_columns);
    const auto add = [&](const std::vector<Deviation>& more) {
      all.insert(all.end(), more.begin(), more.end());
    };
    const Variant& variant = with_all_columns.rule.variant;
    if (variant.has_threshold() && !variant.is_plain_greedy()) {
      for (const double usual : {0.5, 0.3, 0.45, 0.7, 0.1}) all.push_back(fixed_threshold(usual));
    }
    std::set<std::string> thresholds;
    for (const Evidence* one : unexplained_) {
      const auto other =
          fitted_threshold(behaviour_of(model_, *one->test_case).test_case, one->answer.rows);
      if (other && thresholds.insert(other->detail).second) all.push_back(*other);
    }
    for (std::size_t i = 0; i < unexplained_.size(); ++i) {
      const auto& [test_case, answer, is_fresh] = *unexplained_[i];
      if (i >= kAnswersToFitTo && i + kAnswersToFitTo < unexplained_.size() && !is_fresh) continue;
      if (const auto modelled = prediction_of(model_, *test_case)) {
        add(fitted_deviations(*test_case, *modelled, answer));
      }
    }
    std::erase_if(all, [&](const Deviation& one) { return refuted_.contains(one.detail); });
    return all;
  }

  // A deviation predicts that certain rows of the fresh cases change their fate or their score. It
  // is refuted if over a tenth of them do not.
  bool is_refuted(const Deviation& deviation) const {
    std::size_t predicted = 0;
    std::size_t missed = 0;
    for (const auto& [test_case, answer, is_fresh] : evidence_) {
      if (!is_fresh) continue;
      const auto with_it = prediction_of(model_, *test_case);
      const auto without_it = prediction_of(without(model_, deviation.name), *test_case);
      if (!with_it || !without_it) continue;
      const Rows added = only_in(with_it->rows, without_it->rows);
      const Rows lost = only_in(without_it->rows, with_it->rows);
      predicted += added.size() + lost.size();
      missed +=
          only_in(added, answer.rows).size() + lost.size() - only_in(lost, answer.rows).size();
      if (answer.scores.empty()) continue;
      const Rows rescored = rows_scored_apart(*with_it, *without_it, kTellingScoreGap);
      const Rows misscored = rows_scored_apart(*with_it, answer, kTellingScoreGap);
      predicted += rescored.size();
      missed += rescored.size() - only_in(rescored, misscored).size();
    }
    return 10 * missed > predicted;
  }

  bool rule_out_a_refuted_deviation() {
    const auto found =
        std::ranges::find_if(model_, [&](const auto& one) { return is_refuted(one); });
    return found != model_.end() && refuted_.insert(found->detail).second;
  }

  // How many more answers `trial` explains than the current model does.
  int gain_of(const Model& trial) const {
    int broken = 0;
    const auto survives = [&](bool cheap) {
      for (const Evidence* one : explained_) {
        if ((one->test_case->set.size() <= kCheapRows) != cheap) continue;
        if (match_of(trial, *one->test_case, one->answer) == Match::no) ++broken;
        if (broken > kMaxCoincidences) return false;
      }
      return true;
    };
    if (!survives(true)) return 0;
    int gained = 0;
    int costly_misses = 0;
    for (const Evidence* one : unexplained_) {
      if (reproduces(trial, *one->test_case, one->answer)) {
        ++gained;
      } else if (gained == 0 && one->test_case->set.size() > kCheapRows &&
                 trial.back().kind != Deviation::Kind::fitted && ++costly_misses == kCostlyTries) {
        return 0;
      }
    }
    return gained > 0 && survives(false) ? gained - broken : 0;
  }

  bool improve() {
    explained_.clear();
    unexplained_.clear();
    for (const Evidence& one : evidence_) {
      (reproduces(model_, *one.test_case, one.answer) ? explained_ : unexplained_).push_back(&one);
    }
    // Each step must explain more answers than the last, or two variants could alternate forever.
    if (unexplained_.empty() || std::ssize(explained_) <= most_explained_) return false;
    most_explained_ = std::ssize(explained_);
    Model best;
    int most = 0;
    for (const Deviation& deviation : candidates()) {
      const Model trial = with(without(model_, deviation.name), deviation);
      if (const int gain = gain_of(trial); gain > most) {
        most = gain;
        best = trial;
      }
    }
    if (most > 0) model_ = best;
    return most > 0;
  }

  bool leaves_a_fault() const {
    return std::any_of(unexplained_.begin(), unexplained_.end(), [&](const Evidence* one) {
      return verdict_under({}, *one->test_case, one->answer) == Verdict::fault &&
             verdict_under(model_, *one->test_case, one->answer) == Verdict::fault;
    });
  }

  // Whether the model and `other` predict answers that one of this form would tell apart.
  bool differs_from(const Model& other, const TestCase& test_case, const Answer& form) const {
    std::optional<Answer> predicted = prediction_of(model_, test_case);
    if (!predicted) return false;
    predicted->has_order = form.has_order;
    if (form.scores.empty()) predicted->scores.clear();
    predicted->scores.resize(predicted->scores.empty() ? 0 : predicted->rows.size());
    return !reproduces(other, test_case, *predicted);
  }

  // Considers the answers that the deviation should change. The model must reproduce at least a
  // third of them, and almost none may match the model without the deviation.
  bool is_supported(const Deviation& deviation, int least_in_favour) const {
    const Model rest = without(model_, deviation.name);
    int changed = 0;
    int in_favour = 0;
    int against = 0;
    for (const auto& [test_case, answer, is_fresh] : evidence_) {
      const Match with_it = match_of(model_, *test_case, answer);
      const Match without_it = match_of(rest, *test_case, answer);
      if (with_it == Match::unknown || (with_it == Match::yes && without_it == Match::yes))
        continue;
      if (with_it == without_it && !differs_from(rest, *test_case, answer)) continue;
      ++changed;
      in_favour += with_it == Match::yes ? 1 : 0;
      against += without_it == Match::yes ? 1 : 0;
    }
    return in_favour >= least_in_favour && 3 * in_favour >= changed && 10 * against <= in_favour;
  }

  std::vector<Evidence> evidence_;
  std::vector<const Evidence*> explained_;
  std::vector<const Evidence*> unexplained_;
  std::ptrdiff_t most_explained_ = -1;
  std::set<std::string> refuted_;  // Their details.
  Model model_;
};

}  // namespace

Model infer_model(std::vector<Evidence> evidence) { return Inference(std::move(evidence)).run(); }

}  // namespace nms::harness
