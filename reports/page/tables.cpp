#include "reports/page/tables.hpp"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "reports/problems.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

using Texts = std::vector<std::string>;

// From 1. Equal texts share a number.
std::size_t number_of(const std::string& text, Texts& texts) {
  const auto known = std::find(texts.begin(), texts.end(), text);
  if (known != texts.end()) return known - texts.begin() + 1;
  texts.push_back(text);
  return texts.size();
}

std::string heading(std::string noun) {
  return noun.replace(0, 1, 1, static_cast<char>(std::toupper(noun[0])));
}

View cell_of(Outcome outcome, const Result* fastest, Texts& reasons) {
  const Result* result = outcome.result;
  if (result == nullptr) return {{"kind", "absent"}, {"text", "not run"}};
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
  return {{"kind", "ok"},
          {"text", "✓ " + time + bandwidth_share_text(*result, outcome.run->machine)},
          {"best", result == fastest}};
}

View table_of(const Survey& survey, const std::string& problem, Texts& reasons) {
  std::vector<const Case*> cases;
  for (const Case& one : survey.cases) {
    if (one.task.problem == problem) cases.push_back(&one);
  }
  Texts algorithms = survey.algorithms;
  std::erase_if(algorithms, [&](const std::string& algorithm) {
    return std::none_of(cases.begin(), cases.end(),
                        [&](const Case* one) { return one->history.contains(algorithm); });
  });
  const Nouns nouns = nouns_of(problem);
  View table = {{"problem", problem},
                {"input", heading(nouns.input)},
                {"answer", heading(nouns.answer)},
                {"algorithms", algorithms}};
  for (const Case* one : cases) {
    const Result* fastest = one->fastest();
    View row = {{"label", one->label},
                {"size", size_text(one->task)},
                {"kept", fastest != nullptr ? with_commas(fastest->measurement->answer.kept) : ""}};
    for (const std::string& algorithm : algorithms) {
      const Outcome outcome = one->latest(algorithm);
      row["cells"].push_back(cell_of(outcome, fastest, reasons));
      if (outcome.result != nullptr &&
          !bandwidth_share_text(*outcome.result, outcome.run->machine).empty()) {
        table["legend"] = bandwidth_legend(outcome.run->machine);
      }
    }
    table["rows"].push_back(std::move(row));
  }
  return table;
}

View run_view(const Report& run) {
  Texts facts = {run.started.empty() ? "Undated" : run.started};
  if (run.machine.commit) facts.push_back("commit " + commit_text(run.machine));
  if (run.shard) facts.push_back(fmt::format("shard {}/{}", run.shard->number, run.shard->count));
  if (run.partial) facts.emplace_back("partial");
  Texts commands;
  if (!run.command.empty()) commands.push_back(command_text(run.command));
  for (const auto& command : run.joined_commands) commands.push_back(command_text(command));
  return {{"about", fmt::format("{}", fmt::join(facts, ", "))}, {"commands", commands}};
}

}  // namespace

View matrix_view(const Survey& survey) {
  View view = {{"tables", View::array()}};
  Texts reasons;
  for (const std::string& problem : survey.problems)
    view["tables"].push_back(table_of(survey, problem, reasons));
  for (std::size_t i = 0; i < reasons.size(); ++i) {
    view["notes"].push_back({{"note", i + 1}, {"reason", reasons[i]}});
  }
  return view;
}

View trade_off_view(const TradeOff& trade_off) {
  const std::vector<Row> rows = rows_of(trade_off);
  View view = {{"label", trade_off.label}};
  for (const std::string& name : std::span(rows[0]).subspan(1))
    view["columns"].push_back(heading(name));
  for (const Row& row : std::span(rows).subspan(1))
    view["rows"].push_back({{"rule", row[0]}, {"cells", Row(row.begin() + 1, row.end())}});
  return view;
}

View machine_view(const Survey& survey) {
  View view = {{"facts", View::array()}};
  const auto add_fact = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) view["facts"].push_back({{"name", name}, {"value", value}});
  };
  const auto add_from_runs = [&](const char* name, auto member) {
    std::set<std::string> values;
    for (const Report* run : survey.runs) {
      values.insert(std::optional<std::string>(run->machine.*member).value_or(""));
    }
    values.erase("");
    add_fact(name, fmt::format("{}", fmt::join(values, "; ")));
  };
  const Machine& machine = survey.machine;
  Machine host = machine;
  host.gpu.reset();
  add_fact("CPU", hardware_text(host));
  if (const std::optional<Gpu>& gpu = machine.gpu) {
    add_fact("GPU", gpu->memory_bytes == 0
                        ? gpu->name
                        : fmt::format("{}, {} multiprocessors, {}", gpu->name, gpu->multiprocessors,
                                      bytes_text(gpu->memory_bytes)));
  }
  if (machine.empty_launch_us) add_fact("Empty launch", duration_text(*machine.empty_launch_us));
  add_from_runs("Driver", &Machine::driver);
  add_from_runs("CUDA", &Machine::cuda);
  add_from_runs("System", &Machine::os);
  add_from_runs("Compiler", &Machine::compiler);
  add_from_runs("Build type", &Machine::build_type);

  std::map<std::string, std::map<std::string, std::string>> versions;
  for (const Report* run : survey.runs) {
    view["runs"].push_back(run_view(*run));
    for (const Result& result : run->results) {
      if (!result.peer.versions.empty()) versions[result.algorithm] = result.peer.versions;
    }
  }
  for (const auto& [peer, parts] : versions) {
    Texts words;
    for (const auto& [part, version] : parts) words.push_back(fmt::format("{} {}", part, version));
    add_fact(peer, list_text(words));
  }
  return view;
}

}  // namespace nms::reports
