#include "reports/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "reports/columns.hpp"
#include "reports/identity.hpp"
#include "reports/page/trade_offs.hpp"
#include "reports/peers_table.hpp"
#include "reports/problems.hpp"
#include "reports/rules.hpp"
#include "reports/setting_table.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

using Results = std::span<const Result>;

constexpr double kNoisySpread = 0.1;
constexpr std::size_t kMaxMethodColumns = 10;

std::vector<Results> by_task(Results results) {
  std::vector<Results> tasks;
  for (auto first = results.begin(); first != results.end();) {
    const auto last = std::find_if(first, results.end(),
                                   [&](const Result& other) { return other.task != first->task; });
    tasks.emplace_back(first, last);
    first = last;
  }
  return tasks;
}

bool has_other_rules(Results results) {
  return std::any_of(results.begin(), results.end(),
                     [](const Result& result) { return !has_standard_rule(result.task); });
}

bool is_noisy(const Result& result) {
  return result.measurement && result.measurement->wall_us.spread() > kNoisySpread;
}

std::string outcome(const Result& result) {
  if (result.measurement) {
    return fmt::format("{}{}{}", result.is_exact() ? "" : kDiffersMark, is_noisy(result) ? "~" : "",
                       duration_text(result.measurement->wall_us.median));
  }
  if (result.status == Status::skipped) return "skipped";
  return result.status == Status::wrong ? "WRONG" : "FAILED";
}

std::string winner(Results task) {
  std::vector<std::pair<double, std::string>> times;
  for (const Result& result : task) {
    if (result.measurement && result.is_exact())
      times.emplace_back(result.measurement->wall_us.median, result.algorithm);
  }
  std::sort(times.begin(), times.end());
  if (times.empty()) return "none";
  if (times.size() == 1) return as_cell(times[0].second);
  return fmt::format("{} {:.1f}x", as_cell(times[0].second), times[1].first / times[0].first);
}

Row task_row(Results task, const Row& algorithms, const TaskLabels& labels,
             const Machine& machine) {
  Row row = {as_cell(labels.of(task[0].task)), size_text(task[0].task), ""};
  for (const Result& result : task) {
    if (result.is_exact()) row[2] = with_commas(result.measurement->answer.kept);
  }
  for (const std::string& algorithm : algorithms) {
    const auto result = std::find_if(task.begin(), task.end(),
                                     [&](const Result& one) { return one.algorithm == algorithm; });
    row.push_back(result != task.end() ? outcome(*result) + bandwidth_share_text(*result, machine)
                                       : "");
  }
  row.push_back(winner(task));
  return row;
}

// For the results of one problem. With every library in a run, a column for each method would not
// fit a terminal, so above `max_columns` methods they become the rows.
std::string table_of(Results results, const TaskLabels& labels, const Machine& machine,
                     std::size_t max_columns) {
  Row algorithms;
  for (const Result& result : results) {
    const auto ran = [&](const Result& other) {
      return other.algorithm == result.algorithm && other.status != Status::skipped;
    };
    if (std::any_of(results.begin(), results.end(), ran)) add_once(algorithms, result.algorithm);
  }
  const Nouns nouns = nouns_of(results[0].task.problem);
  std::vector<Row> rows = {{"data set", nouns.input, nouns.answer}};
  for (const std::string& algorithm : algorithms) rows[0].push_back(as_cell(algorithm));
  rows[0].emplace_back("fastest, lead");
  const bool names_rules = has_other_rules(results);
  if (names_rules) rows[0].insert(rows[0].begin() + 1, "rule");
  for (const Results task : by_task(results)) {
    Row& row = rows.emplace_back(task_row(task, algorithms, labels, machine));
    if (!names_rules) continue;
    row[0] = as_cell(labels.of(under_greedy(without_idle_threshold(task[0].task))));
    row.insert(row.begin() + 1, as_cell(rule_text(task[0].task)));
  }
  const bool has_shares = std::any_of(results.begin(), results.end(), [&](const Result& result) {
    return !bandwidth_share_text(result, machine).empty();
  });
  const bool is_wide = algorithms.size() > max_columns;
  return (is_wide ? lay_out(transposed(rows), 1, LastColumn::number)
                  : lay_out(rows, names_rules ? 2 : 1)) +
         (has_shares ? "\n" + bandwidth_legend(machine) + "\n" : "");
}

// A sweep's one table takes the place of those for each of its thresholds.
std::string trade_offs_text(const Survey& survey, const std::vector<SettingSweep>& sweeps) {
  std::string text;
  for (const TradeOff& trade_off : trade_offs(survey)) {
    const auto covers_it = [&](const SettingSweep& sweep) {
      return sweep.covers(trade_off.rules.at(0).fastest->task);
    };
    if (std::ranges::any_of(sweeps, covers_it)) continue;
    std::vector<Row> rows = rows_of(trade_off);
    for (Row& row : rows) std::transform(row.begin(), row.end(), row.begin(), as_cell);
    text += fmt::format("\nRules on {}:\n\n{}", as_cell(trade_off.label),
                        lay_out(rows, 2, LastColumn::number));
  }
  return text;
}

// The data sets on which an algorithm has this status and reason. For a skip, only the rules if it
// holds on all their data sets, and nothing if it holds everywhere.
std::string scope_of(const Result& result, Results results, const TaskLabels& labels) {
  Row datasets;
  Row rules;
  std::set<std::string> other_rules;
  for (const Result& other : results) {
    if (other.algorithm != result.algorithm) continue;
    if (other.status == result.status && other.reason == result.reason) {
      add_once(datasets, labels.of(other.task));
      add_once(rules, other.task.rule);
    } else {
      other_rules.insert(other.task.rule);
    }
  }
  const auto has_exception = [&](const std::string& rule) { return other_rules.contains(rule); };
  if (result.status != Status::skipped || std::any_of(rules.begin(), rules.end(), has_exception))
    return fmt::format(" on {}", fmt::join(datasets, ", "));
  return other_rules.empty() ? "" : fmt::format(" under {}", fmt::join(rules, ", "));
}

// One line for each algorithm, status and reason.
std::string reasons(Results results, const TaskLabels& labels) {
  Row lines;
  std::set<std::tuple<std::string, Status, std::string>> told;
  for (const Result& result : results) {
    if (result.measurement) continue;
    if (!told.emplace(result.algorithm, result.status, result.reason).second) continue;
    lines.push_back(printable(fmt::format("{} {}{}: {}", result.algorithm, outcome(result),
                                          scope_of(result, results, labels), result.reason)));
  }
  return lines.empty() ? "" : fmt::format("\n{}\n", fmt::join(lines, "\n"));
}

bool differs(const Result& result) { return result.measurement && !result.is_exact(); }

std::string heading(const Report& report, const TaskLabels& labels) {
  const Machine& machine = report.machine;
  std::string text = (machine.gpu ? machine.gpu->name + ", " : "") + machine.cpu;
  if (machine.empty_launch_us) {
    text += "; an empty launch takes " + duration_text(*machine.empty_launch_us);
  }
  text += "\nMedian wall time";
  if (const std::string shared = labels.shared(); !shared.empty()) text += ", " + printable(shared);
  const bool has_differing = std::any_of(report.results.begin(), report.results.end(), differs);
  return fmt::format("{}. Only a right answer {}; the lead is over the next fastest{}.\n\n", text,
                     has_differing ? "is ranked" : "gets a time",
                     has_other_rules(report.results) ? " under the same rule" : "");
}

std::string footing(Results results) {
  const auto differing = std::count_if(results.begin(), results.end(), differs);
  std::string text = differing > 0 ? kDiffersLegend : "";
  if (std::any_of(results.begin(), results.end(), is_noisy)) {
    text += fmt::format("~ The middle half of the samples spans more than {:.0f}% of the median.\n",
                        100 * kNoisySpread);
  }
  Row certified;
  for (const Result& result : results) {
    if (result.measurement && result.measurement->answer.checked_by == "certificate") {
      add_once(certified, printable(result.task.dataset));
    }
  }
  if (!certified.empty()) {
    text += fmt::format("Checked by certificate instead of the reference: {}.\n",
                        fmt::join(certified, ", "));
  }
  const auto count = [&](Status status) {
    return std::count_if(results.begin(), results.end(),
                         [&](const Result& result) { return result.status == status; });
  };
  return fmt::format("\n{}{} right, {}{} wrong, {} failed, {} skipped.\n", text,
                     count(Status::ok) - differing,
                     differing > 0 ? fmt::format("{} different, ", differing) : "",
                     count(Status::wrong), count(Status::failed), count(Status::skipped));
}

}  // namespace

std::string times_by_method(const Report& report) {
  return table_of(report.results, TaskLabels(tasks_of(report)), report.machine, 0);
}

std::string to_table(const Report& report) {
  const Results results = report.results;
  const TaskLabels labels(tasks_of(report));
  Row tables;
  for (const std::string& problem : problems_of(tasks_of(report))) {
    std::vector<Result> own = report.results;
    std::erase_if(own, [&](const Result& result) { return result.task.problem != problem; });
    tables.push_back(
        table_of(own, labels, report.machine, std::max(kMaxMethodColumns, by_task(own).size())));
  }
  const std::vector<Survey> surveys = survey({&report, 1});
  const std::vector<SettingSweep> sweeps = setting_sweeps(surveys.at(0));
  std::string settings;
  for (const SettingSweep& sweep : sweeps) settings += "\n" + setting_table(sweep);
  if (!sweeps.empty() && report.shard && report.shard->count > 1)
    settings += "That is the best of this shard only; `report` charts all the shards together.\n";
  return heading(report, labels) + fmt::format("{}", fmt::join(tables, "\n")) +
         trade_offs_text(surveys[0], sweeps) + peers_text(report, labels) +
         reasons(results, labels) + footing(results) + settings +
         (report.partial ? "Partial: the run did not finish.\n" : "");
}

}  // namespace nms::reports
