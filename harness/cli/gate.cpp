#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "harness/cli/commands.hpp"
#include "harness/cli/compare.hpp"
#include "harness/cli/files.hpp"
#include "harness/cli/options.hpp"
#include "harness/gate/rounds.hpp"

namespace nms::harness {
namespace {

struct GateCommand {
  std::array<NamedSide, 2> sides{};
  std::vector<std::string> run_options{};
  std::optional<std::string> out{};
  int processes = 12;
  bool force = false;
  reports::GateOptions gate{};

  std::optional<std::string> output(const char* name) const {
    if (!out) return std::nullopt;
    return std::filesystem::path(*out) / name;
  }
};

void prepare_folder(const GateCommand& options, const std::array<Record, 2>& records,
                    const VerdictFiles& verdict) {
  if (!options.out) return;
  std::error_code error;
  std::filesystem::create_directories(*options.out, error);
  if (error) {
    throw std::invalid_argument(
        fmt::format("cannot make the folder '{}': {}", *options.out, error.message()));
  }
  std::vector<OutputFile> outputs = {{options.output("base.json"), OutputKind::json},
                                     {options.output("new.json"), OutputKind::json},
                                     {verdict.markdown, OutputKind::markdown},
                                     {verdict.junit, OutputKind::junit}};
  for (std::size_t i = 0; i < records.size(); ++i) {
    const std::optional<std::string>& partial = records[i].partial_outputs().json;
    if (partial != outputs[i].path) outputs.push_back({partial, OutputKind::json});
  }
  require_safe_outputs(outputs, possible_inputs(options.run_options), options.force);
  // An old verdict could be taken for this run's. The old timings stay until new ones replace them.
  for (const auto& path : {verdict.markdown, verdict.junit}) {
    if (path) std::filesystem::remove(*path);
  }
}

// The table leaves these out, and a user would take them for passed.
void warn_of_gaps(reports::Comparison& comparison) {
  for (const reports::Finding& finding : comparison.findings) {
    if (finding.verdict != reports::Verdict::untested) continue;
    comparison.warnings.push_back(fmt::format("{} is not compared on {} ({}).", finding.algorithm,
                                              finding.task, finding.detail));
  }
}

// An interruption ends this process when the launcher goes, before any verdict is given.
reports::Comparison time_sides(const GateCommand& options, const Invocation& invocation,
                               std::array<Record, 2>& records) {
  Launcher launcher;
  try {
    Rounds rounds(plan_sides(options.sides, options.run_options, invocation.algorithms, launcher),
                  records, launcher, warn);
    return rounds.decide(options.processes, options.gate);
  } catch (const std::exception&) {
    for (Record& record : records) record.cut_short();
    throw;
  }
}

Exit gate(const GateCommand& options, const Invocation& invocation) {
  std::array<Record, 2> records = {Record({.json = options.output("base.json"), .table = false}),
                                   Record({.json = options.output("new.json"), .table = false})};
  const VerdictFiles verdict{options.output("summary.md"), options.output("junit.xml")};
  prepare_folder(options, records, verdict);
  reports::Comparison comparison = time_sides(options, invocation, records);
  for (Record& record : records) record.finish();
  warn_of_gaps(comparison);
  const auto& [before, after] = options.sides;
  if (before.name == after.name && before.python == after.python) {
    comparison.warnings.push_back(fmt::format("Both sides are {}.", before.name));
  }
  return announce(comparison, verdict);
}

}  // namespace

Action define_gate(CLI::App& command) {
  const auto options = std::make_shared<GateCommand>();
  auto& [before, after] = options->sides;
  command
      .add_option("OLD", before.name,
                  "python:MODULE:FUNCTION, python:FILE.py:FUNCTION, a plug-in, a library such as "
                  "torchvision-cpu, or an nms-bench program")
      ->required();
  command.add_option("NEW", after.name, "The version to judge, in the same way")->required();
  command.add_option("RUN-OPTIONS", options->run_options,
                     "After --: options of run for both sides, such as --data and --iou");
  command.add_option("--old-python", before.python, "The interpreter for OLD")->type_name("PYTHON");
  command.add_option("--new-python", after.python, "The interpreter for NEW")->type_name("PYTHON");
  command
      .add_option("--processes", options->processes,
                  "Of each side, at first; doubled up to twice while a result may be slower")
      ->transform(whole_number(1, kMaxFirstRounds))
      ->capture_default_str();
  add_verdict_options(command, options->gate);
  command.add_option("--out", options->out, "Write base.json, new.json, summary.md and junit.xml")
      ->type_name("DIR");
  command.add_flag("--force", options->force, kForceHelp);
  command.allow_extras();  // For a better message than the parser's.
  return [options, &command](const Invocation& invocation) {
    if (command.remaining_size() > 0) {
      throw std::invalid_argument(fmt::format(
          "unknown option {}; those of run go after -- (see --help)", command.remaining().front()));
    }
    return gate(*options, invocation);
  };
}

}  // namespace nms::harness
