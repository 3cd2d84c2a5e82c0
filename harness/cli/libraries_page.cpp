#include "harness/cli/libraries_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/conformance/summary.hpp"
#include "harness/diagnosis/difference.hpp"
#include "reports/columns.hpp"
#include "reports/peers_table.hpp"
#include "reports/table.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

using reports::as_cell;
using reports::Row;

constexpr std::int32_t kMaxBoxesShown = 4;

// Such as "(0, 0, 10, 10) 0.9 class 2".
std::string box_text(const TestCase& test_case, std::int32_t row) {
  const datasets::BoxSet<double>& set = test_case.set;
  const auto& [x1, y1, x2, y2] = set.boxes[row];
  Row numbers;
  for (const double value : {x1, y1, x2, y2}) numbers.push_back(number_text(value, test_case.type));
  if (!set.angles.empty()) numbers.push_back(number_text(set.angles[row], test_case.type));
  return fmt::format("({}) {}{}", fmt::join(numbers, ", "),
                     number_text(set.scores[row], test_case.type),
                     set.classes.empty() ? "" : fmt::format(" class {}", set.classes[row]));
}

std::string listing_text(const Answer& answer, bool with_scores) {
  Row entries;
  for (std::size_t i = 0; i < answer.rows.size(); ++i) {
    entries.push_back(fmt::to_string(answer.rows[i]));
    if (with_scores && !answer.scores.empty())
      entries.back() += fmt::format(" ({:.4g})", answer.scores[i].value);
  }
  return entries.empty() ? "none" : fmt::to_string(fmt::join(entries, ", "));
}

Row finding_row(const Variant& rule, const Finding& finding) {
  const auto& [test_case, reply] = finding.example;
  const std::int32_t count = test_case.set.size();
  Row row = {name_of(rule), fmt::format("{}: {}", finding.name, finding.detail)};
  if (count > kMaxBoxesShown) {
    row.insert(row.end(),
               {fmt::format("{} of the case {}", reports::count_text(count, "box", "boxes"),
                            finding.cases[0]),
                "", ""});
  } else {
    Row boxes;
    for (std::int32_t i = 0; i < count; ++i) boxes.push_back(box_text(test_case, i));
    const Answer right = test_case.in_own_type(
        [&](const auto& set) { return as_answer(apply_rule(set.view(), test_case.rule)); });
    row.insert(row.end(), {boxes.empty() ? "none" : fmt::to_string(fmt::join(boxes, "; ")),
                           listing_text(right, true), listing_text(reply.answer, rule.decays())});
  }
  if (!reply.answered()) row.back() = reply.cause;
  row.insert(row.begin() + 3,
             rule.has_threshold() ? fmt::to_string(test_case.rule.iou_threshold) : "");
  return row;
}

// Cells of very different lengths read better unpadded.
std::string plain_table(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) {
    for (const std::string& cell : row) text += "| " + as_cell(cell) + " ";
    text += "|\n";
    if (&row == rows.data()) text += fmt::format("|{}\n", fmt::join(Row(row.size(), "---|"), ""));
  }
  return text;
}

std::string conventions_section(const std::vector<LibraryConformance>& libraries) {
  std::vector<Row> rows;
  for (const auto& [name, rules, absence] : libraries) {
    if (rules.empty()) continue;
    Row header = {"library"};
    Row row = {name};
    for (const auto& [part, choice] : conventions_of(rules[0].result, {})) {
      if (part == "batches") continue;  // A Python function takes one image at a time.
      header.push_back(part);
      row.push_back(choice);
    }
    if (rows.empty()) rows.push_back(header);
    rows.push_back(row);
  }
  return "\n## Conventions\n\nThese hold for greedy NMS. I is the intersection, U the union and t "
         "the threshold.\n\n" +
         plain_table(rows);
}

std::string library_section(const LibraryConformance& library) {
  std::string text = fmt::format("\n### {}\n\n", library.name);
  if (library.rules.empty())
    return text + fmt::format("Not tested: {}.\n", as_cell(library.absence));
  Row tallies;
  std::vector<Row> rows = {{"rule", "finding", "boxes and scores", "t", "right", "its answer"}};
  for (const auto& [rule, result] : library.rules) {
    tallies.push_back(fmt::format("{} of {} under `{}`", result.passed,
                                  result.passed + result.failed, name_of(rule)));
    for (const Finding& finding : result.findings) {
      const std::string title = fmt::format("{}: {}", finding.name, finding.detail);
      const auto same = std::ranges::find(rows, title, [](const Row& row) { return row[1]; });
      if (same == rows.end() || finding.name == kUnnamedFault) {
        rows.push_back(finding_row(rule, finding));
      } else {
        (*same)[0] += ", " + name_of(rule);
      }
    }
  }
  text += fmt::format("Cases right: {}.\n", reports::list_text(tallies));
  return rows.size() > 1 ? text + "\n" + plain_table(rows) : text;
}

std::string speed_section(const std::vector<reports::Report>& runs) {
  std::string text = fmt::format(
      "\n## Speed\n\nEach cell is the median wall time at IoU 0.5, on one thread. The machine: {}. "
      "A "
      "library is called from Python in its fastest way, and a built-in method from C++. "
      "Only a built-in method has the branch predictor scrambled before each sample, which favours "
      "the libraries.\n",
      reports::hardware_text(runs.at(0).machine));
  for (const reports::Report& run : runs) {
    const reports::TaskLabels labels(reports::tasks_of(run));
    text += "\n" + reports::times_by_method(run) + "\n" + reports::leads_table(run, labels);
  }
  return text +
         "\n† The answer differs from the contract's, if only by another order of equal scores. "
         "OpenCV's\nSoft-NMS takes only whole numbers, so it gets rounded boxes.\n\n~ The samples "
         "vary widely.\n";
}

std::string versions_section(const reports::Report& run) {
  Row lines;
  for (const reports::Result& result : run.results) {
    for (const auto& [name, version] : result.peer.versions)
      reports::add_once(lines, as_cell(fmt::format("{} {}", name, version)));
  }
  return fmt::format("\n## Versions\n\n{}.\n", fmt::join(lines, ", "));
}

}  // namespace

std::string libraries_page(const std::vector<LibraryConformance>& libraries,
                           const std::vector<reports::Report>& runs) {
  std::string text = fmt::format(
      "# NMS libraries compared\n\nThis command wrote the page, from the libraries that were "
      "installed:\n\n```sh\n{}\n```\n",
      reports::command_text(runs.at(0).command));
  text += speed_section(runs) + conventions_section(libraries);
  text +=
      "\n## Where each library differs from the contract\n\nEach row is a finding of `nms-bench "
      "conform --algo NAME`, on the few boxes that show it. An answer lists the kept rows from 0, "
      "with any new scores in brackets. Many findings are conventions, which a library may well "
      "intend. The example is for the first rule of its row.\n";
  for (const LibraryConformance& library : libraries) text += library_section(library);
  return text + versions_section(runs[0]);
}

}  // namespace nms::harness
