// Judges a report against a baseline. docs/regression-gate.md states the rules.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "reports/gate/rank_test.hpp"
#include "reports/report.hpp"

namespace nms::reports {

// A time that has grown by this factor does not pass merely because too little is known of it.
inline constexpr double kGrossRatio = 1.5;

struct GateOptions {
  double tolerance = 0.05;
  double risk = 0.01;  // The chance that any interval of the comparison misses its true ratio.
  std::optional<std::string> relative_to{};
  bool answers_only = false;
  bool strict = false;
  bool allow_skipped = false;
  bool allow_missing = false;  // Allows skipped results too.
};

// The gravest come first.
enum class Verdict {
  wrong,
  changed,
  failed,
  vanished,
  skipped,
  slower,
  inconclusive,
  faster,
  same,
  same_answer,
  added,
  untested,
};

inline const char* name_of(Verdict verdict) {
  constexpr std::array kNames = {"wrong",   "answer changed", "failed",       "vanished",
                                 "skipped", "slower",         "inconclusive", "faster",
                                 "same",    "same answer",    "new",          "not compared"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

// The gravest comes last. An undecided finding can neither pass nor fail on these two reports.
enum class Failure { none, undecided, time, answer };

struct Finding {
  std::string algorithm{};
  std::string task{};  // Its label.
  Verdict verdict = Verdict::untested;
  std::string detail{};
  Failure failure = Failure::none;
  std::string remedy{};             // If it is undecided: the cause, and what settles it.
  std::optional<double> base_us{};  // The median of the processes' medians.
  std::optional<double> new_us{};
  std::optional<RatioEstimate> estimate{};
  bool needs_more_processes = false;  // It may be slower, or has too few for an interval.
  bool differs = false;               // Both sides give one answer, which is not the rule's.
};

struct Comparison {
  std::string basis{};     // A sentence: what was compared, and why.
  std::string settings{};  // Those of all the tasks.
  std::vector<std::string> warnings{};
  std::vector<Finding> findings{};  // The failures first, then by verdict.

  Failure failure() const { return findings.empty() ? Failure::none : findings[0].failure; }
  std::string remedy() const { return failure() == Failure::undecided ? findings[0].remedy : ""; }
};

// Throws std::invalid_argument if the reports have nothing in common, or the base is partial.
Comparison compare(const Report& base_report, const Report& changed_report,
                   const GateOptions& options);

}  // namespace nms::reports
