#include "reports/gate/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <tuple>

#include "reports/gate/result_index.hpp"
#include "reports/identity.hpp"
#include "reports/problems.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

struct Side {
  const Report& report;
  ResultIndex index{report};
};

// One of the results may be null.
struct Pair {
  const Result* before;
  const Result* after;
  Finding finding{};
  std::vector<double> base_values{};  // One for each process, if the times are to be tested.
  std::vector<double> new_values{};

  const Result& either() const { return after != nullptr ? *after : *before; }
  void judge(Verdict verdict, std::string detail = "") {
    finding.verdict = verdict;
    finding.detail = std::move(detail);
  }
  void leave_undecided(std::string detail, std::string remedy) {
    judge(Verdict::inconclusive, std::move(detail));
    finding.remedy = std::move(remedy);
  }
};

bool is_timed(const Result* result) { return result != nullptr && result->measurement; }

std::vector<Pair> pair_up(const Side& base, const Side& changed) {
  std::vector<Pair> pairs;
  pairs.reserve(changed.report.results.size());
  for (const Result& after : changed.report.results) {
    pairs.push_back({base.index.find(after.algorithm, after.task), &after});
  }
  for (const Result& before : base.report.results) {
    if (changed.index.find(before.algorithm, before.task) == nullptr) {
      pairs.push_back({&before, nullptr});
    }
  }
  return pairs;
}

void judge_absence(Pair& pair, const Side& changed) {
  if (!is_timed(pair.before)) return pair.judge(Verdict::untested, "neither report has an answer");
  const std::string input = nouns_of(pair.before->task.problem).input;
  pair.judge(Verdict::vanished, changed.index.has_on_other_input(*pair.before)
                                    ? "the data set of this name now holds other " + input
                                    : "the new report lacks it");
  if (changed.report.partial) {
    pair.finding.remedy =
        "the new report is partial, so --allow-missing cannot tell what was removed from what was "
        "never reached; finish that run, or join all its shards";
  }
}

// --allow-skipped is for a method that cannot run here, not for one that has become too slow to.
void judge_skip(Pair& pair, const GateOptions& options) {
  const std::string& reason = pair.after->reason;
  pair.judge(Verdict::skipped, reason);
  if (options.answers_only || reason.find("--max-call-seconds") == std::string::npos) return;
  pair.finding.remedy =
      "a method that the base times was skipped as too slow; run again with a larger "
      "--max-call-seconds, or give --answers-only";
}

// A library is only reported as differing from the rule, but a user's own function is held to it,
// unless the base shows that it has always given this answer.
bool is_newly_wrong(const Pair& pair) {
  return pair.after->algorithm.starts_with("python:") &&
         !(is_timed(pair.before) && pair.before->peer.differs);
}

std::string difference_text(const Difference& difference) {
  if (!difference.detail.empty()) return difference.detail;
  return fmt::format("it keeps {} that the rule drops, and drops {} that it keeps",
                     count_text(difference.added, "row", "rows"), with_commas(difference.lost));
}

void compare_answers(Pair& pair, const Answer& old, const Answer& now) {
  const std::optional<Difference>& before = pair.before->peer.differs;
  const std::optional<Difference>& after = pair.after->peer.differs;
  if (old.sha256 != now.sha256 || old.kept != now.kept) {
    return pair.judge(
        Verdict::changed,
        fmt::format("{} kept, hash {:.8}; the base has {}, hash {:.8}{}", now.kept, now.sha256,
                    old.kept, old.sha256, before && !after ? "; it now follows the rule" : ""));
  }
  // A peer's hash covers neither its order nor its scores.
  if (after && (!before || before->detail != after->detail)) {
    return pair.judge(Verdict::changed, after->detail);
  }
  pair.finding.differs = after.has_value();
  pair.judge(Verdict::same_answer);
}

void judge_answer(Pair& pair, const GateOptions& options) {
  const Result& after = *pair.after;
  const Status before = pair.before != nullptr ? pair.before->status : Status::skipped;
  if (after.status == Status::wrong) return pair.judge(Verdict::wrong, after.reason);
  // Another library's standing failure is not a fault of the change.
  const bool is_excused = before == Status::failed && !after.peer.versions.empty();
  if (after.status == Status::failed && !is_excused) {
    return pair.judge(Verdict::failed, after.reason);
  }
  if (!after.measurement) {
    if (before == Status::ok) return judge_skip(pair, options);
    return pair.judge(Verdict::untested,
                      fmt::format("{}: {}", name_of(after.status), after.reason));
  }
  if (after.peer.differs && is_newly_wrong(pair)) {
    return pair.judge(Verdict::wrong, difference_text(*after.peer.differs));
  }
  if (pair.before == nullptr) return pair.judge(Verdict::added);
  if (!pair.before->measurement) {
    return pair.judge(Verdict::added, fmt::format("the base has it as {}", name_of(before)));
  }
  compare_answers(pair, pair.before->measurement->answer, after.measurement->answer);
}

// Pairs whose answers are gone are not "in common", unless that fails the gate anyway.
void require_common_ground(const std::vector<Pair>& pairs) {
  const auto counts = [](const Pair& pair) {
    return pair.finding.verdict == Verdict::wrong ||
           (pair.before != nullptr && pair.after != nullptr &&
            (pair.finding.verdict == Verdict::same_answer ||
             pair.finding.failure == Failure::answer));
  };
  if (std::none_of(pairs.begin(), pairs.end(), counts)) {
    throw std::invalid_argument(
        "the reports have nothing in common: no algorithm has an answer in both for the same "
        "input, "
        "threshold and options");
  }
}

// What the base lacks passes as new, so a base that lacks part of its own run would hide a fault.
void require_whole_base(const Report& base, const Report& changed, const std::vector<Pair>& pairs) {
  if (base.partial) {
    throw std::invalid_argument(
        "the base report is partial, so it is no baseline; finish that run, or join all its shards "
        "with report --json");
  }
  const bool is_one_part = base.shard && base.shard->count > 1 &&
                           !(changed.shard && changed.shard->number == base.shard->number &&
                             changed.shard->count == base.shard->count);
  const auto is_new = [](const Pair& pair) { return pair.before == nullptr; };
  if (is_one_part && std::any_of(pairs.begin(), pairs.end(), is_new)) {
    throw std::invalid_argument(fmt::format(
        "the base report is only shard {0} of {1}; join all its shards with report --json, or "
        "compare it with a run of --shard {0}/{1}",
        base.shard->number, base.shard->count));
  }
}

// A method that runs on one thread takes no notice of how many the machine has.
bool ran_on_same_hardware(const Task& task, const Machine& base, const Machine& changed) {
  return task.options.contains("threads") ? same_hardware(base, changed)
                                          : same_processors(base, changed);
}

// The processes' medians; with a yardstick, each over the yardstick's in the same process.
std::vector<double> values_of(const Result* result, const Side& side,
                              const std::optional<std::string>& yardstick) {
  const auto medians = [](const Result* timed) {
    return timed != nullptr && timed->measurement ? process_medians(timed->measurement->wall_us)
                                                  : std::vector<double>();
  };
  std::vector<double> values = medians(result);
  if (!yardstick || result == nullptr) return values;
  const std::vector<double> units = medians(side.index.find(*yardstick, result->task));
  values.resize(std::min(values.size(), units.size()));
  std::transform(values.begin(), values.end(), units.begin(), values.begin(), std::divides());
  return values;
}

std::optional<double> typical_us(const Result* result) {
  if (result == nullptr || !result->measurement) return std::nullopt;
  return summarise({process_medians(result->measurement->wall_us)}).median;
}

// The ratio picks a side of the tolerance, and its interval must rule out what lies as far on the
// other side: no change, or twice the tolerance.
Verdict verdict_for(double ratio, Interval interval, double tolerance) {
  if (ratio > 1 + tolerance) return interval.low > 1 ? Verdict::slower : Verdict::inconclusive;
  if (1 / ratio > 1 + tolerance) return interval.high < 1 ? Verdict::faster : Verdict::inconclusive;
  const bool is_narrow = std::max(interval.high, 1 / interval.low) <= 1 + 2 * tolerance;
  return is_narrow ? Verdict::same : Verdict::inconclusive;
}

// Returns how many pairs there are to test.
int gather_values(std::vector<Pair>& pairs, const Side& base, const Side& changed,
                  const std::optional<std::string>& yardstick) {
  int testable = 0;
  for (Pair& pair : pairs) {
    pair.finding.base_us = typical_us(pair.before);
    pair.finding.new_us = typical_us(pair.after);
    if (pair.finding.verdict != Verdict::same_answer) continue;
    if (pair.finding.algorithm == yardstick) {
      pair.finding.detail = "the yardstick";
      continue;
    }
    if (!yardstick &&
        !ran_on_same_hardware(pair.after->task, base.report.machine, changed.report.machine)) {
      pair.leave_undecided(
          "other hardware",
          "the reports are from different hardware; give --answers-only to "
          "compare no times, or --relative-to ALGORITHM to compare them as ratios");
      continue;
    }
    pair.base_values = values_of(pair.before, base, yardstick);
    pair.new_values = values_of(pair.after, changed, yardstick);
    if (pair.base_values.empty() || pair.new_values.empty()) {
      pair.leave_undecided(
          "the yardstick has no time here",
          fmt::format("{} is not timed on every data set of both reports; give --relative-to an "
                      "algorithm that is, or --answers-only",
                      yardstick.value_or("")));
    } else {
      ++testable;
    }
  }
  return testable;
}

std::string gross_slowdown_text(const Pair& pair, double ratio, int fewest_processes) {
  const auto processes =
      static_cast<int>(std::min(pair.base_values.size(), pair.new_values.size()));
  return fmt::format(
      "{} takes {} as long on {}, which {} and {} processes cannot prove; run both sides again "
      "with --processes {}, or give --answers-only to compare no times",
      pair.finding.algorithm, factor_text(ratio), pair.after->task.dataset, pair.base_values.size(),
      pair.new_values.size(), std::clamp(2 * processes, fewest_processes, kMaxProcesses));
}

void judge_times(std::vector<Pair>& pairs, int testable, const GateOptions& options,
                 std::vector<std::string>& warnings) {
  RankTest test(options.risk / std::max(testable, 1));  // Bonferroni's correction.
  int too_few = 0;
  for (Pair& pair : pairs) {
    if (pair.base_values.empty() || pair.new_values.empty()) continue;
    const RatioEstimate estimate = test.estimate(pair.base_values, pair.new_values);
    pair.finding.estimate = estimate;
    const Verdict verdict = estimate.interval
                                ? verdict_for(estimate.ratio, *estimate.interval, options.tolerance)
                                : Verdict::inconclusive;
    const bool is_suspect =
        verdict == Verdict::inconclusive && estimate.ratio > 1 + options.tolerance;
    pair.finding.needs_more_processes = is_suspect || !estimate.interval;
    pair.judge(verdict, is_suspect ? "may be slower" : "");
    if (!estimate.interval) {
      ++too_few;
      pair.finding.detail = fmt::format("too few processes: {} and {}", pair.base_values.size(),
                                        pair.new_values.size());
    }
    if (is_suspect && estimate.ratio >= kGrossRatio) {
      pair.finding.remedy = gross_slowdown_text(pair, estimate.ratio, test.fewest_values());
    }
  }
  if (too_few == 0) return;
  warnings.push_back(fmt::format(
      "Too few processes to judge the time of {0} of {1}: each side needs at least {2} (run "
      "--processes {2}).",
      with_commas(too_few), count_text(testable, "pair", "pairs"), test.fewest_values()));
}

Failure failure_of(const Finding& finding, const GateOptions& options) {
  const Verdict verdict = finding.verdict;
  const bool is_allowed =
      (verdict == Verdict::vanished && options.allow_missing) ||
      (verdict == Verdict::skipped && (options.allow_missing || options.allow_skipped));
  if (verdict <= Verdict::skipped && !is_allowed) return Failure::answer;
  if (verdict == Verdict::slower || (verdict == Verdict::inconclusive && options.strict)) {
    return Failure::time;
  }
  return finding.remedy.empty() ? Failure::none : Failure::undecided;
}

std::string basis_of(const Machine& base, const Machine& changed, const GateOptions& options) {
  const std::string hardware =
      same_hardware(base, changed)
          ? fmt::format("The same hardware ({})", hardware_text(changed.gpu ? changed : base))
          : fmt::format("Different hardware ({}; now {})", hardware_text(base),
                        hardware_text(changed));
  if (options.answers_only) return hardware + ": compared answers only, as asked.";
  if (options.relative_to) {
    return fmt::format("{}: compared answers, and times as ratios to {}.", hardware,
                       *options.relative_to);
  }
  return hardware + (same_processors(base, changed) ? ": compared answers and times."
                                                    : ": could compare only answers.");
}

void warn_of_builds(const Machine& base, const Machine& changed,
                    std::vector<std::string>& warnings) {
  const auto check = [&](const char* what, const std::string& before, const std::string& after) {
    if (before == after || before.empty() || after.empty()) return;
    warnings.push_back(fmt::format("The {} changed from {} to {}.", what, before, after));
  };
  if (base.cpu_threads > 0 && changed.cpu_threads > 0) {
    check("CPU's thread count", std::to_string(base.cpu_threads),
          std::to_string(changed.cpu_threads));
  }
  check("compiler", base.compiler, changed.compiler);
  check("build type", base.build_type, changed.build_type);
  check("CUDA toolkit", base.cuda.value_or(""), changed.cuda.value_or(""));
  check("driver", base.driver.value_or(""), changed.driver.value_or(""));
}

}  // namespace

Comparison compare(const Report& base_report, const Report& changed_report,
                   const GateOptions& options) {
  const Side base{base_report};
  const Side changed{changed_report};
  std::vector<Pair> pairs = pair_up(base, changed);
  require_whole_base(base_report, changed_report, pairs);
  std::vector<const Task*> tasks;
  for (Pair& pair : pairs) {
    pair.after != nullptr ? judge_answer(pair, options) : judge_absence(pair, changed);
    pair.finding.algorithm = pair.either().algorithm;
    pair.finding.failure = failure_of(pair.finding, options);
    tasks.push_back(&pair.either().task);
  }
  require_common_ground(pairs);
  const bool fails_on_answers = std::any_of(pairs.begin(), pairs.end(), [](const Pair& pair) {
    return pair.finding.failure == Failure::answer;
  });

  const TaskLabels labels(tasks);
  Comparison comparison{basis_of(base_report.machine, changed_report.machine, options),
                        labels.shared()};
  if (changed_report.partial) comparison.warnings.emplace_back("The new report is partial.");
  if (!options.answers_only) {
    const int testable = gather_values(pairs, base, changed, options.relative_to);
    if (testable == 0 && options.relative_to && !fails_on_answers) {
      throw std::invalid_argument(
          fmt::format("--relative-to: {} is not timed beside another algorithm in both reports",
                      *options.relative_to));
    }
    judge_times(pairs, testable, options, comparison.warnings);
    warn_of_builds(base_report.machine, changed_report.machine, comparison.warnings);
  }

  for (Pair& pair : pairs) {
    pair.finding.task = labels.of(pair.either().task);
    pair.finding.failure = failure_of(pair.finding, options);
    comparison.findings.push_back(std::move(pair.finding));
  }
  std::stable_sort(comparison.findings.begin(), comparison.findings.end(),
                   [](const Finding& one, const Finding& other) {
                     return std::tie(other.failure, one.verdict) <
                            std::tie(one.failure, other.verdict);
                   });
  return comparison;
}

}  // namespace nms::reports
