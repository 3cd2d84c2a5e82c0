#include "reports/gate/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/columns.hpp"
#include "reports/render.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

// Keeps a summary within the 65,536 characters of a comment on GitHub.
constexpr std::size_t kMaxMarkdownRows = 200;

bool fails(const Finding& finding) { return finding.failure != Failure::none; }

bool is_notable(const Finding& finding) {
  return fails(finding) || finding.verdict == Verdict::faster;
}

bool is_unproved(const Finding& finding) {
  constexpr std::array kUnproved = {Verdict::vanished, Verdict::skipped, Verdict::inconclusive,
                                    Verdict::untested};
  return !fails(finding) && std::count(kUnproved.begin(), kUnproved.end(), finding.verdict) > 0;
}

std::string tally(const Comparison& comparison) {
  std::map<Verdict, std::int64_t> counts;
  std::map<Verdict, bool> allowed;
  for (const Finding& finding : comparison.findings) {
    ++counts[finding.verdict];
    allowed[finding.verdict] = finding.verdict <= Verdict::skipped && !fails(finding);
  }
  Row parts;
  for (const auto& [verdict, count] : counts) {
    parts.push_back(fmt::format("{} {}{}", with_commas(count), name_of(verdict),
                                allowed[verdict] ? " (allowed)" : ""));
  }
  constexpr std::array kOutcomes = {"Passed", "Undecided", "Failed", "Failed"};
  return fmt::format("{}: {}.", kOutcomes.at(static_cast<std::size_t>(comparison.failure())),
                     fmt::join(parts, ", "));
}

std::string time_text(const std::optional<double>& microseconds) {
  return microseconds ? duration_text(*microseconds) : "";
}

std::string detail_of(const Finding& finding) {
  if (!finding.differs) return finding.detail;
  return finding.detail + (finding.detail.empty() ? "" : "; ") + "both differ from the rule";
}

View row_of(const Finding& finding) {
  const std::optional<RatioEstimate>& estimate = finding.estimate;
  return {{"algorithm", finding.algorithm},
          {"task", finding.task},
          {"base", time_text(finding.base_us)},
          {"new", time_text(finding.new_us)},
          {"ratio", estimate ? fmt::format("{:.3f}", estimate->ratio) : ""},
          {"interval",
           estimate && estimate->interval
               ? fmt::format("{:.3f} to {:.3f}", estimate->interval->low, estimate->interval->high)
               : ""},
          {"verdict", name_of(finding.verdict)},
          {"detail", detail_of(finding)},
          {"fails", fails(finding)},
          {"unproved", is_unproved(finding)}};
}

bool has_times(const Comparison& comparison) {
  return std::any_of(comparison.findings.begin(), comparison.findings.end(),
                     [](const Finding& finding) { return finding.base_us || finding.new_us; });
}

View heading_of(const Comparison& comparison) {
  return {{"tally", tally(comparison)},      {"basis", comparison.basis},
          {"remedy", comparison.remedy()},   {"settings", comparison.settings},
          {"warnings", comparison.warnings}, {"timed", has_times(comparison)}};
}

}  // namespace

std::string to_table(const Comparison& comparison) {
  const bool timed = has_times(comparison);
  std::vector<Row> rows = {
      {"algorithm", "data set", "base", "new", "new/base", "interval", "verdict"}};
  for (const Finding& finding : comparison.findings) {
    if (finding.verdict == Verdict::untested) continue;
    const View view = row_of(finding);
    const std::string detail = detail_of(finding);
    rows.push_back({as_cell(finding.algorithm), as_cell(finding.task), view["base"], view["new"],
                    view["ratio"], view["interval"],
                    as_cell(fmt::format("{}{}{}", name_of(finding.verdict),
                                        detail.empty() ? "" : ": ", detail))});
  }
  for (Row& row : rows) {
    if (!timed) row.erase(row.begin() + 2, row.end() - 1);
  }
  const std::string settings = comparison.settings.empty() ? "" : " " + comparison.settings + ".";
  return fmt::format("{}\n\n{}\n{}\n", printable(comparison.basis + settings), lay_out(rows, 2),
                     tally(comparison));
}

std::string to_markdown(const Comparison& comparison) {
  View view = heading_of(comparison);
  std::size_t shown = 0;
  for (const bool notable : {true, false}) {
    for (const Finding& finding : comparison.findings) {
      if (is_notable(finding) != notable || shown == kMaxMarkdownRows) continue;
      view[notable ? "notable" : "others"]["rows"].push_back(row_of(finding));
      ++shown;
    }
  }
  if (shown < comparison.findings.size()) view["left_out"] = comparison.findings.size() - shown;
  return render("comparison.md", view);
}

std::string to_junit(const Comparison& comparison) {
  const std::vector<Finding>& findings = comparison.findings;
  View view = heading_of(comparison);
  view["tests"] = findings.size();
  view["failures"] = std::count_if(findings.begin(), findings.end(), fails);
  view["skipped"] = std::count_if(findings.begin(), findings.end(), is_unproved);
  for (const Finding& finding : findings) view["rows"].push_back(row_of(finding));
  return render("comparison.xml", view);
}

}  // namespace nms::reports
