#include "harness/gate/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <span>
#include <stdexcept>
#include <utility>

#include "harness/gate/side_process.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

using reports::Failure;
using reports::Finding;
using reports::Status;

bool is_in_doubt(const reports::Comparison& comparison) {
  const std::vector<Finding>& findings = comparison.findings;
  if (comparison.failure() == Failure::answer ||
      std::ranges::count(findings, reports::Verdict::slower, &Finding::verdict) > 0) {
    return false;
  }
  // A time that fails without being slower is inconclusive, under --strict.
  return comparison.failure() == Failure::time ||
         std::ranges::any_of(findings, &Finding::needs_more_processes);
}

// Throws if the side has no answer at all, which says more than that nothing is in common.
void require_answer(const Side& side, const reports::Report& report) {
  if (std::ranges::count(report.results, Status::ok, &reports::Result::status) > 0) return;
  std::string message = fmt::format("nothing to compare: {} has no answer", side.title);
  if (!report.results.empty()) {
    const reports::Result& first = report.results.front();
    message +=
        fmt::format(" ({} on {}: {})", name_of(first.status), first.task.dataset, first.reason);
  }
  throw std::invalid_argument(message);
}

}  // namespace

Rounds::Rounds(Sides sides, std::array<Record, 2>& records, Launcher& launcher, Warn warn)
    : sides_(std::move(sides)), records_(records), launcher_(launcher), warn_(std::move(warn)) {}

// A fixed order could fall in step with something periodic on the machine. The old side is the
// first to start, so that it chooses how a library is called, and a page takes it for the older.
void Rounds::run_round() {
  const std::size_t first = done_ == 0 ? 0 : std::random_device()() % 2;
  for (const std::size_t i : {first, 1 - first}) {
    const auto path = launcher_.folder() / fmt::format("{}-{}.json", sides_[i].role, done_);
    const SideProcess process = run_side(sides_[i], path, launcher_);
    std::ranges::for_each(process.warnings, warn_);
    records_[i].add(process.report);
    // The new side starts from the old one's ways. Where it lacks one, it then keeps to its own.
    for (Side& side : std::span(sides_).subspan(i)) {
      if (done_ == 0) side.launch.environment[kEarlierWaysVariable] = path;
    }
  }
  ++done_;
}

reports::Comparison Rounds::compare(const reports::GateOptions& options) const {
  std::array so_far = {records_[0].report(), records_[1].report()};
  for (reports::Report& report : so_far) report.partial = false;  // Every process was whole.
  try {
    return reports::compare(so_far[0], so_far[1], options);
  } catch (const std::invalid_argument&) {
    require_answer(sides_[0], so_far[0]);
    require_answer(sides_[1], so_far[1]);
    throw;
  }
}

reports::Comparison Rounds::decide(int first_rounds, reports::GateOptions options) {
  // Only equal answers are timed against each other. With none, more rounds would add nothing.
  run_round();
  reports::Comparison comparison = compare(options);
  const auto has_same_answer = [](const Finding& finding) {
    return finding.estimate || finding.verdict == reports::Verdict::same_answer;
  };
  if (std::ranges::none_of(comparison.findings, has_same_answer)) return comparison;

  int rounds = first_rounds;
  for (const double risk : kLookRisks) {
    fmt::print(stderr, "Running up to {} of each side\n",
               reports::count_text(rounds, "process", "processes"));
    while (done_ < rounds) run_round();
    options.risk = risk;
    comparison = compare(options);
    if (!is_in_doubt(comparison)) break;
    rounds *= 2;
  }
  return comparison;
}

}  // namespace nms::harness
