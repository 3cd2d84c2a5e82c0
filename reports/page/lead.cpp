#include "reports/page/lead.hpp"

#include <fmt/format.h>

#include <set>

#include "reports/page/families.hpp"
#include "reports/problems.hpp"
#include "reports/rules.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

using Texts = std::vector<std::string>;
using Cases = std::vector<const Case*>;
using Wins = std::map<std::string, Texts>;  // By algorithm.

std::int64_t size_of(const Case* one) { return reports::size_of(one->task); }

// A generator's cases by size, or another data set's.
std::vector<Cases> by_source(const Survey& survey) {
  std::vector<Cases> sources;
  std::map<std::string, std::size_t> places;
  for (const Case& one : survey.cases) {
    if (one.fastest() == nullptr || !has_standard_rule(one.task)) continue;
    const std::string generator = generator_of(one.task);
    const auto [place, is_new] =
        places.try_emplace(generator.empty() ? one.task.dataset : generator, sources.size());
    (is_new ? sources.emplace_back() : sources[place->second]).push_back(&one);
  }
  for (Cases& cases : sources) {
    std::stable_sort(cases.begin(), cases.end(), [](const Case* one, const Case* other) {
      return size_of(one) < size_of(other);
    });
  }
  return sources;
}

// Sizes in a row that one algorithm wins under every setting are named together.
void add_wins(const Cases& cases, Wins& wins) {
  for (auto first = cases.begin(); first != cases.end();) {
    const std::string& winner = (*first)->fastest()->algorithm;
    const auto loss = std::find_if(
        first, cases.end(), [&](const Case* one) { return one->fastest()->algorithm != winner; });
    const auto end = std::find_if(first, loss, [&](const Case* one) {
      return loss != cases.end() && size_of(one) == size_of(*loss);
    });
    if (end == first) {
      for (const std::int64_t size = size_of(*first);
           first != cases.end() && size_of(*first) == size; ++first) {
        wins[(*first)->fastest()->algorithm].push_back((*first)->label);
      }
      continue;
    }
    const Task& task = (*first)->task;
    const std::string generator = generator_of(task);
    wins[winner].push_back(size_of(*first) == size_of(end[-1]) || generator.empty()
                               ? task.dataset
                               : fmt::format("{} from {} to {} {}", generator, size_text(task),
                                             size_text(end[-1]->task),
                                             nouns_of(task.problem).input));
    first = end;
  }
}

void caution_on_outcomes(const Survey& survey, Texts& cautions) {
  for (const std::string& algorithm : survey.algorithms) {
    std::map<Status, std::int64_t> counts;
    for (const Case& one : survey.cases) {
      if (const Result* result = one.current(algorithm)) ++counts[result->status];
    }
    for (const auto& [status, deed] :
         {std::pair{Status::wrong, "gave a wrong answer"}, {Status::failed, "failed"}}) {
      if (counts[status] == 0) continue;
      cautions.push_back(fmt::format("{} {} in {}.", algorithm, deed,
                                     count_text(counts[status], "case", "cases")));
    }
  }
  Texts unanswered;
  Texts disputed;
  for (const Case& one : survey.cases) {
    std::set<std::string> answers;
    for (const Result* result : one.timed()) {
      const Answer& answer = result->measurement.value().answer;
      // A replay accepts either side of a near tie, so right answers may differ.
      if (result->is_exact() && answer.checked_by != "replay") answers.insert(answer.sha256);
    }
    if (one.fastest() == nullptr) unanswered.push_back(one.label);
    if (answers.size() > 1) disputed.push_back(one.label);
  }
  if (!unanswered.empty())
    cautions.push_back(fmt::format("No method has a correct answer on {}.", list_text(unanswered)));
  if (!disputed.empty())
    cautions.push_back(
        fmt::format("The runs disagree on the correct answer on {}.", list_text(disputed)));
}

void caution_on_runs(const Survey& survey, Texts& cautions) {
  std::set<std::string> commits;
  std::set<std::string> build_types;
  for (const Case& one : survey.cases) {
    for (const Result* result : one.timed()) {
      const Machine& machine = one.latest(result->algorithm).run->machine;
      commits.insert(commit_text(machine));
      build_types.insert(machine.build_type);
    }
  }
  for (auto [what, values] : {std::pair{"commits", commits}, {"build types", build_types}}) {
    values.erase("");
    if (values.size() < 2) continue;
    cautions.push_back(fmt::format("The times shown are of several {}: {}.", what,
                                   list_text({values.begin(), values.end()})));
  }
  for (const Report* run : survey.runs) {
    if (!run->partial) continue;
    cautions.push_back(fmt::format("The run of {} is partial, so results may be missing.",
                                   run->started.empty() ? "an unknown date" : run->started));
  }
}

}  // namespace

View winners_view(const Survey& survey) {
  Wins wins;
  for (const Cases& cases : by_source(survey)) add_wins(cases, wins);
  std::vector<std::pair<std::string, Texts>> clauses(wins.begin(), wins.end());
  std::stable_sort(clauses.begin(), clauses.end(), [](const auto& one, const auto& other) {
    return one.second.size() > other.second.size();
  });
  constexpr std::size_t kMaxNamed = 24;
  View view = View::array();
  for (auto& [algorithm, names] : clauses) {
    if (const std::size_t count = names.size(); count > kMaxNamed) {
      names.resize(kMaxNamed - 1);
      names.push_back(fmt::format("{} more", count - names.size()));
    }
    view.push_back({{"algorithm", algorithm},
                    {"cases", list_text(names)},
                    {"mark", view.size() + 1 < clauses.size() ? ";" : "."}});
  }
  return view;
}

std::vector<std::string> cautions_of(const Survey& survey) {
  Texts cautions;
  caution_on_outcomes(survey, cautions);
  caution_on_runs(survey, cautions);
  return cautions;
}

}  // namespace nms::reports
