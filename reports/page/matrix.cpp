#include "reports/page/matrix.hpp"

#include <fmt/format.h>

#include <cctype>
#include <functional>
#include <tuple>

#include "reports/page/families.hpp"
#include "reports/page/split.hpp"
#include "reports/page/tables.hpp"
#include "reports/problems.hpp"
#include "reports/rules.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

using Texts = std::vector<std::string>;
using Cases = std::vector<const Case*>;

constexpr std::size_t kMaxColumns = 8;
constexpr std::size_t kOpenTables = 4;  // The rest are folded, unless they hold a fault.

// From 1. Equal texts share a number.
std::size_t number_of(const std::string& text, Texts& texts) {
  const auto known = std::find(texts.begin(), texts.end(), text);
  if (known != texts.end()) return known - texts.begin() + 1;
  texts.push_back(text);
  return texts.size();
}

// The pieces between which a long name may wrap.
Texts pieces_of(const std::string& name) {
  Texts pieces(1);
  for (std::size_t i = 0; i < name.size(); ++i) {
    pieces.back() += name[i];
    const bool is_dot =
        name[i] == '.' && std::isdigit(static_cast<unsigned char>(name[i + 1])) == 0;
    if ((is_dot || name[i] == ':' || name[i] == '/') && i + 1 < name.size()) pieces.emplace_back();
  }
  return pieces;
}

// Libraries take only some rules, and seldom join a sweep of sizes. Tables of cases that are alike
// in those respects have few gaps.
std::vector<Cases> alike_cases(const Survey& survey) {
  std::vector<Cases> groups;
  std::map<std::tuple<std::string, std::string, bool>, std::size_t> places;
  for (const Case& one : survey.cases) {
    const Task& task = one.task;
    const auto [place, is_new] =
        places.try_emplace({task.problem, task.rule, is_sized(task)}, groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(&one);
  }
  const auto rank = [](const Cases& cases) {
    const Task& task = cases[0]->task;
    return std::tuple(!has_standard_rule(task), task.problem, is_sized(task));
  };
  std::stable_sort(groups.begin(), groups.end(),
                   [&](const Cases& one, const Cases& other) { return rank(one) < rank(other); });
  return groups;
}

View cell_of(const Case& one, const std::string& algorithm, Texts& reasons) {
  const auto [run, result] = one.latest(algorithm);
  if (result == nullptr) return {{"kind", "absent"}, {"text", "–"}};
  if (!result->measurement) {
    const bool is_skipped = result->status == Status::skipped;
    return {{"kind", name_of(result->status)},
            {"text", fmt::format("{}{}", is_skipped ? "" : "✗ ", name_of(result->status))},
            {"note", number_of(result->reason, reasons)}};
  }
  const std::string time = duration_text(median_us(*result));
  if (const std::optional<Difference>& differs = result->peer.differs) {
    const std::string reason =
        "the answer differs from the contract's: " +
        (differs->detail.empty()
             ? fmt::format("{} added, {} lost", count_text(differs->added, "row", "rows"),
                           with_commas(differs->lost))
             : differs->detail);
    return {{"kind", "differs"}, {"text", "≠ " + time}, {"note", number_of(reason, reasons)}};
  }
  const Result* fastest = one.fastest(result->device);
  const double lag = median_us(*result) / median_us(*fastest);
  return {{"kind", lag <= 2    ? "ok close"
                   : lag <= 10 ? "ok near"
                               : "ok"},
          {"text", "✓ " + time + bandwidth_share_text(*result, run->machine)},
          {"best", result == fastest}};
}

// The algorithm's results in these cases.
std::vector<Outcome> outcomes_of(const Cases& cases, const std::string& algorithm) {
  std::vector<Outcome> outcomes;
  for (const Case* one : cases) {
    if (one->history.contains(algorithm)) outcomes.push_back(one->latest(algorithm));
  }
  return outcomes;
}

bool is_skipped_alike(const std::vector<Outcome>& outcomes) {
  return std::all_of(outcomes.begin(), outcomes.end(), [&](Outcome outcome) {
    return outcome.result->status == Status::skipped &&
           outcome.result->reason == outcomes[0].result->reason;
  });
}

// An algorithm that was skipped throughout for one reason is only named, below the table.
void add_algorithms(const Survey& survey, const Cases& cases, Texts& reasons, View& table) {
  std::map<bool, View, std::greater<>> rows;  // The GPU's first.
  std::map<std::size_t, Texts> skipped;       // By note.
  for (const std::string& algorithm : survey.algorithms) {
    const std::vector<Outcome> outcomes = outcomes_of(cases, algorithm);
    if (outcomes.empty()) continue;
    if (is_skipped_alike(outcomes)) {
      skipped[number_of(outcomes[0].result->reason, reasons)].push_back(algorithm);
      continue;
    }
    View row = {{"algorithm", algorithm}, {"pieces", pieces_of(algorithm)}};
    for (const Case* one : cases) row["cells"].push_back(cell_of(*one, algorithm, reasons));
    rows[outcomes[0].result->device == "cuda"].push_back(std::move(row));
    for (const auto& [run, result] : outcomes) {
      if (result->status == Status::wrong || result->status == Status::failed)
        table["is_open"] = true;
      if (!bandwidth_share_text(*result, run->machine).empty())
        table["legend"] = bandwidth_legend(run->machine);
    }
  }
  for (const auto& [on_gpu, own] : rows) {
    table["devices"].push_back(
        {{"device", rows.size() > 1 ? device_text(on_gpu) : ""}, {"rows", own}});
  }
  for (const auto& [note, names] : skipped)
    table["skips"].push_back({{"names", list_text(names)}, {"note", note}});
}

View table_of(const Cases& cases, const TaskLabels& labels) {
  const Task& task = cases[0]->task;
  const Nouns nouns = nouns_of(task.problem);
  // The labels leave the standard rule unsaid.
  Texts settings = {has_standard_rule(task) ? task.rule : "", labels.shared(),
                    is_sized(task) ? "by size" : ""};
  std::erase(settings, "");
  View table = {{"caption", fmt::format("{}", fmt::join(settings, ", "))},
                {"input", heading(nouns.input)},
                {"answer", heading(nouns.answer)},
                {"column_count", cases.size()}};
  for (const Case* one : cases) {
    const Result* fastest = one->fastest();
    table["columns"].push_back(
        {{"label", labels.of(one->task)},
         {"pieces", pieces_of(labels.of(one->task))},
         {"size", size_text(one->task)},
         {"kept", fastest != nullptr ? with_commas(fastest->measurement->answer.kept) : ""}});
  }
  return table;
}

}  // namespace

View matrix_view(const Survey& survey) {
  View view = {{"tables", View::array()}};
  Texts reasons;
  for (const Cases& alike : alike_cases(survey)) {
    std::vector<const Task*> tasks;
    tasks.reserve(alike.size());
    for (const Case* one : alike) tasks.push_back(&one->task);
    const TaskLabels labels(tasks);
    const std::vector<Cases> parts = split_evenly(alike, kMaxColumns);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      View table = table_of(parts[i], labels);
      if (parts.size() > 1) table["part"] = fmt::format("{} of {}", i + 1, parts.size());
      table["is_open"] = view["tables"].size() < kOpenTables;
      add_algorithms(survey, parts[i], reasons, table);
      view["tables"].push_back(std::move(table));
    }
  }
  for (std::size_t i = 0; i < reasons.size(); ++i) {
    view["notes"].push_back({{"note", i + 1}, {"reason", reasons[i]}});
  }
  return view;
}

}  // namespace nms::reports
