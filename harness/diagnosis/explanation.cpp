#include "harness/diagnosis/explanation.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "algorithms/convention.hpp"
#include "harness/diagnosis/deviations.hpp"
#include "harness/diagnosis/sample.hpp"

namespace nms::harness {
namespace {

constexpr int kMaxDeviations = 4;
// A lead is a model that comes close to the answer, and is extended by further deviations.
constexpr std::size_t kLeadsFollowed = 3;
constexpr std::size_t kFurthestLead = 4;  // A lead may be this many times as distant as the best.

// If a lead makes the boxes overlap heavily, most of its extensions are too slow to model.
constexpr int kMaxSlowFollowers = 4;

// With fewer rows than this, a combination of faults could produce nearly any answer.
constexpr std::int32_t kRowsToTellFaultsApart = 20;

// Up to this size, every pair of conventions is tried, even if neither helps on its own.
constexpr std::int32_t kRowsForAllPairs = 2000;

bool is_convention(const Deviation& deviation) {
  return deviation.kind == Deviation::Kind::convention;
}

// A deviation that assumes so little that it may join another on any evidence.
bool is_simple(const Deviation& deviation) {
  return is_convention(deviation) || deviation.name == kNothingSuppressed;
}

// A beam search: adds one deviation at a time to the models that come closest to the answer.
class Search {
 public:
  Search(const TestCase& test_case, const Rows& answer, bool any_order,
         std::vector<Deviation> known)
      : test_case_(test_case),
        input_(test_case.set.view()),
        answer_(answer),
        any_order_(any_order),
        ranked_(ranked_rows(test_case)),
        is_small_(test_case.set.size() < kRowsToTellFaultsApart),
        known_(std::move(known)) {
    for (const std::int32_t row : answer) {
      if (!is_row(row)) continue;
      double& lowest = lowest_scores_.try_emplace(input_.image_of(row), INFINITY).first->second;
      lowest = std::min(lowest, input_.scores[row]);
    }
  }

  Explanation run() {
    const Rows right = right_answer(test_case_);
    const std::vector<Model> caps = completed({}, right);
    std::vector<Lead> leads = {{{}, right, distance_to(right)}};
    for (int size = 1; size <= kMaxDeviations && found_.models.empty(); ++size) {
      leads = extend(leads);
      if (!caps.empty() && !is_small_) break;
      if (found_.models.empty()) found_.models = std::move(capped_);
    }
    for (const Model& model : caps) accept(model, found_.models);
    if (found_.models.empty() && !is_small_) {
      const std::optional<Deviation> other = fitted_threshold(test_case_, answer_);
      if (other && rows_of({*other}) == answer_) accept({*other}, found_.models);
    }
    return std::move(found_);
  }

  // After run(): the deviations of the models that came closest, the closest first.
  const std::vector<Deviation>& helpful() const { return helpful_; }

 private:
  struct Lead {
    Model model;
    Rows rows;
    std::size_t distance;
    bool is_closer = true;  // Its last deviation cut the distance by at least 10%.
  };

  bool is_row(std::int32_t entry) const { return entry >= 0 && entry < input_.count; }

  std::optional<Rows> rows_of(const Model& model) const {
    std::optional<Rows> rows = answer_of(model, test_case_);
    if (rows && any_order_) sort_by_rank(ranked_, *rows);
    return rows;
  }

  // Extra rows below an image's lowest kept score count only once, since a cap may explain them.
  std::size_t distance_to(const Rows& rows) const {
    const auto is_before_the_end = [&](std::int32_t row) {
      const auto lowest =
          is_row(row) ? lowest_scores_.find(input_.image_of(row)) : lowest_scores_.end();
      return lowest == lowest_scores_.end() || input_.scores[row] >= lowest->second;
    };
    const Rows extra = only_in(rows, answer_);
    const Rows lacking = only_in(answer_, rows);
    const bool in_order = only_in(rows, extra) == only_in(answer_, lacking);
    const std::size_t early = std::count_if(extra.begin(), extra.end(), is_before_the_end);
    return 2 * (early + lacking.size()) + (in_order ? 0 : 1) + (early < extra.size() ? 1 : 0);
  }

  // Skips a model that only repeats or extends one already accepted.
  static void accept(const Model& model, std::vector<Model>& models) {
    const auto is_same = [&](const Model& other) {
      return std::all_of(other.begin(), other.end(),
                         [&](const Deviation& part) { return has(model, part.name); });
    };
    if (std::none_of(models.begin(), models.end(), is_same)) models.push_back(model);
  }

  std::vector<Model> completed(const Model& model, const Rows& rows) const {
    std::vector<Model> models;
    for (const Deviation& last : fitted_deviations(test_case_, rows, answer_)) {
      if (rows_of(with(model, last)) == answer_) models.push_back(with(model, last));
    }
    return models;
  }

  bool may_join(const Lead& lead, const Deviation& deviation) const {
    if (lead.model.empty()) return true;
    const bool all_conventions = is_convention(deviation) &&
                                 std::all_of(lead.model.begin(), lead.model.end(), is_convention);
    if (has(lead.model, kNothingSuppressed)) return deviation.name == "output order";
    return !has(lead.model, deviation.name) && (all_conventions || (lead.is_closer && !is_small_));
  }

  // Returns false if the extended model is too slow to evaluate.
  bool consider(const Lead& lead, const Deviation& deviation, std::vector<Lead>& next) {
    const Model model = with(lead.model, deviation);
    std::optional<Rows> rows = rows_of(model);
    if (!rows) {
      if (lead.model.empty() && untried_.insert(deviation.name).second) {
        found_.untried.push_back(deviation.name);
      }
      return false;
    }
    if (*rows == answer_) {
      accept(model, found_.models);
      return true;
    }
    const std::size_t distance = distance_to(*rows);
    if (*rows != lead.rows && !is_small_) {
      for (const Model& whole : completed(model, *rows)) accept(whole, capped_);
    }
    next.push_back({model, std::move(*rows), distance, 10 * distance <= 9 * lead.distance});
    return true;
  }

  std::vector<Lead> extend(const std::vector<Lead>& leads) {
    std::vector<Lead> tried;
    for (const Lead& lead : leads) {
      int too_slow = 0;
      for (const Deviation& deviation : known_) {
        if (!may_join(lead, deviation) || consider(lead, deviation, tried)) continue;
        if (!lead.model.empty() && ++too_slow == kMaxSlowFollowers) break;
      }
    }
    std::stable_sort(tried.begin(), tried.end(),
                     [](const Lead& a, const Lead& b) { return a.distance < b.distance; });
    std::vector<Lead> next;
    std::set<std::string> followed;
    for (const Lead& lead : tried) {
      const bool is_followed =
          lead.is_closer && lead.distance <= kFurthestLead * tried[0].distance &&
          followed.size() < kLeadsFollowed && followed.insert(names_of(lead.model)).second;
      if (is_followed) helpful_.push_back(lead.model.back());
      if (is_followed || (lead.model.size() == 1 && is_simple(lead.model[0]) &&
                          test_case_.set.size() <= kRowsForAllPairs)) {
        next.push_back({lead.model, lead.rows, lead.distance, is_followed});
      }
    }
    return next;
  }

  const TestCase& test_case_;
  BoxInput<double> input_;
  const Rows& answer_;
  bool any_order_;
  Rows ranked_;
  std::map<std::int32_t, double> lowest_scores_;  // In the answer, by image.
  bool is_small_;
  std::vector<Deviation> known_;
  std::vector<Deviation> helpful_;
  std::set<std::string> untried_;
  std::vector<Model> capped_;  // Those that end in a fitted deviation.
  Explanation found_;
};

// On a large case, simulating every deviation would take long. So a search on a sample picks those
// that are simulated on the whole.
std::vector<Deviation> worth_trying(const TestCase& test_case, const Rows& answer, bool any_order) {
  constexpr std::size_t kShortlist = 4;
  std::vector<Deviation> known = known_deviations(test_case);
  if (!needs_a_sample(test_case)) return known;
  const Rows right = right_answer(test_case);
  const Sample sample = sample_of(test_case, right, answer);
  Search search(sample.test_case, sample.answer, any_order, known);
  std::vector<Deviation> all;
  const auto add = [&](const std::vector<Deviation>& more, std::size_t most) {
    for (const Deviation& one : more) {
      const auto is_same = [&](const Deviation& other) { return other.detail == one.detail; };
      if (all.size() < most && one.kind != Deviation::Kind::fitted &&
          std::ranges::none_of(all, is_same))
        all.push_back(one);
    }
  };
  const std::vector<Model> found = search.run().models;
  for (const Model& model : found) add(model, 2 * kShortlist);
  if (found.empty()) {
    // The sample lacks the dropped boxes that suppress under Fast NMS.
    if (only_in(answer, right).empty())
      add({*std::ranges::find(known, kFastNms, &Deviation::name)}, kShortlist);
    add(search.helpful(), kShortlist);
  }

  // A sample cannot show faults of ranking or numbering, but they leave an answer out of order.
  Rows ordered = answer;
  sort_by_rank(ranked_rows(test_case), ordered);
  if (any_order || ordered != answer) add(ranking_and_listing_faults(test_case), kNoLimit);
  return all;
}

Explanation search(const TestCase& test_case, const Rows& answer, bool any_order) {
  return Search(test_case, answer, any_order, worth_trying(test_case, answer, any_order)).run();
}

// Whatever makes the boxes miss each other gives an answer in which nothing was suppressed. Such an
// answer is no evidence of any of those faults.
void drop_what_only_suppresses_nothing(std::vector<Model>& models) {
  const auto is_simplest = [](const Model& model) { return has(model, kNothingSuppressed); };
  if (std::ranges::none_of(models, is_simplest)) return;
  std::erase_if(models, [&](const Model& model) {
    return !is_simplest(model) && !std::ranges::all_of(model, is_convention);
  });
}

// An unstable sort would hide any other deviation. So this searches again with ties broken in the
// answer's favour: its rows come first, in its own order.
std::vector<Model> models_under_own_ties(const TestCase& test_case, const Rows& answer) {
  const Rows ranked = ranked_rows(test_case);
  const std::optional<Rows> order = with_answer_first(ranked, answer);
  if (!order || test_case.set.size() < kRowsToTellFaultsApart) return {};

  TestCase reordered = test_case.with_rows(*order);
  reordered.rule.convention.higher_row_first = false;
  Rows new_ranking = ranked_rows(reordered);
  for (std::int32_t& row : new_ranking) row = (*order)[row];
  const Rows renumbered = first_rows(answer.size());
  if (new_ranking == ranked || right_answer(reordered) == renumbered) return {};
  std::vector<Model> models = search(reordered, renumbered, false).models;
  // Reordering would itself explain an ordering fault, and a cap would hide the last ties.
  std::erase_if(models, [](const Model& model) {
    return model.back().kind == Deviation::Kind::fitted || has(model, "wrong sort") ||
           has(model, "output order") || has(model, "sorted positions") ||
           has(model, "subset positions");
  });
  return models;
}

}  // namespace

bool is_thin_evidence(const Rows& right, const Rows& answer) {
  const reports::Difference difference = difference_between(answer, right);
  std::int64_t wrong = difference.added + difference.lost;
  if (wrong > 0) return wrong < kConvincingRows;
  for (std::size_t place = 0; place < std::min(right.size(), answer.size()); ++place)
    wrong += right[place] == answer[place] ? 0 : 1;
  return wrong < kConvincingRows;
}

Explanation explain(const TestCase& test_case, const Rows& answer, bool any_order) {
  Explanation explanation = search(test_case, answer, any_order);
  if (explanation.models.empty()) {
    explanation.models = models_under_own_ties(test_case, answer);
    explanation.needs_own_tie_order = !explanation.models.empty();
  }
  drop_what_only_suppresses_nothing(explanation.models);
  explanation.is_from_a_sample = needs_a_sample(test_case);
  explanation.is_thin = is_thin_evidence(right_answer(test_case), answer);
  TestCase as_library = test_case;
  for (const Profile& profile : profiles()) {
    as_library.rule = like(profile.name, test_case.rule);
    as_library.shift = take_class_shift(as_library.rule);
    if (answer_of({}, as_library) == answer) explanation.libraries.emplace_back(profile.name);
  }
  return explanation;
}

}  // namespace nms::harness
