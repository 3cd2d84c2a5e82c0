#include "reports/page/tables.hpp"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "reports/text.hpp"

namespace nms::reports {
namespace {

using Texts = std::vector<std::string>;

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

std::string heading(std::string noun) {
  return noun.replace(0, 1, 1, static_cast<char>(std::toupper(noun[0])));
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
