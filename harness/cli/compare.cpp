#include "harness/cli/compare.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "harness/cli/files.hpp"
#include "reports/atomic_file.hpp"
#include "reports/gate/summary.hpp"
#include "reports/json.hpp"

namespace nms::harness {
namespace {

struct CompareOptions {
  std::string base{};
  std::string changed{};
  VerdictFiles files{};
  bool force = false;
  reports::GateOptions gate{};
};

// "5" could mean 5% or 500%, so a number from 1 up needs its sign.
double fraction_of(const char* option, const std::string& text) {
  const bool is_percent = text.ends_with('%');
  double value = 0;
  if (!CLI::detail::lexical_cast(CLI::detail::trim_copy(text.substr(0, text.size() - is_percent)),
                                 value) ||
      !(value >= 0 && value < (is_percent ? 1e6 : 1))) {
    throw std::invalid_argument(fmt::format(
        "{}: '{}' is neither a percentage such as 5% nor a fraction such as 0.05", option, text));
  }
  return is_percent ? value / 100 : value;
}

double risk_of(const std::string& text) {
  const double risk = fraction_of("--risk", text);
  if (risk >= 1e-9 && risk <= 0.5) return risk;
  throw std::invalid_argument(fmt::format("--risk: '{}' is not from 1e-9 to 50%", text));
}

Exit compare(const CompareOptions& options) {
  const reports::Report base = reports::read_report(options.base);
  const reports::Report changed = reports::read_report(options.changed);
  require_safe_outputs(
      {{options.files.markdown, OutputKind::markdown}, {options.files.junit, OutputKind::junit}},
      {options.base, options.changed}, options.force);
  return announce(reports::compare(base, changed, options.gate), options.files);
}

}  // namespace

void add_verdict_options(CLI::App& command, reports::GateOptions& gate) {
  command
      .add_option_function<std::string>(
          "--tolerance",
          [&gate](const std::string& text) { gate.tolerance = fraction_of("--tolerance", text); },
          "The smallest change of time that counts, as 5% or 0.05")
      ->default_str("5%");
  command.add_flag("--answers-only", gate.answers_only, "Compare no times");
  command.add_flag("--strict", gate.strict, "Exit 3 on an inconclusive time as well");
  command.add_flag("--allow-skipped", gate.allow_skipped, "Pass a result that is now skipped");
  command.add_flag("--allow-missing", gate.allow_missing,
                   "Pass a result that vanished or is now skipped");
}

Exit announce(const reports::Comparison& comparison, const VerdictFiles& files) {
  if (files.markdown) reports::write_atomically(*files.markdown, to_markdown(comparison));
  if (files.junit) reports::write_atomically(*files.junit, to_junit(comparison));
  if (comparison.failure() == reports::Failure::undecided) {
    fmt::print("{}", to_table(comparison));
    std::fflush(stdout);  // The message then comes last, even where both streams go to one log.
    throw std::invalid_argument(comparison.remedy());
  }
  for (const std::string& warning : comparison.warnings) warn(warning);
  fmt::print("{}", to_table(comparison));
  if (comparison.failure() == reports::Failure::answer) return Exit::wrong_answer;
  return comparison.failure() == reports::Failure::time ? Exit::slower : Exit::fine;
}

Action define_compare(CLI::App& command) {
  const auto options = std::make_shared<CompareOptions>();
  reports::GateOptions& gate = options->gate;
  command.add_option("BASE", options->base, "The report to compare against")->required();
  command.add_option("NEW", options->changed, "The report to judge")->required();
  add_verdict_options(command, gate);
  command
      .add_option_function<std::string>(
          "--risk", [&gate](const std::string& text) { gate.risk = risk_of(text); },
          "The chance that any interval misses its true ratio")
      ->default_str("1%");
  command
      .add_option("--relative-to", gate.relative_to,
                  "Compare times as ratios to this algorithm's, as between machines")
      ->type_name("ALGORITHM")
      ->excludes("--answers-only");
  command.add_option("--markdown", options->files.markdown, "Write a summary for a pull request")
      ->type_name("FILE");
  command.add_option("--junit", options->files.junit, "Write JUnit XML")->type_name("FILE");
  command.add_flag("--force", options->force, kForceHelp);
  return [options](const Invocation& /*invocation*/) { return compare(*options); };
}

}  // namespace nms::harness
