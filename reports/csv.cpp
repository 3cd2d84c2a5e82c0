#include "reports/csv.hpp"

#include <fmt/format.h>

#include <utility>

#include "reports/identity.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

using Cells = std::vector<std::pair<const char*, std::string>>;

// Always quoted, for spreadsheets that split at semicolons. The apostrophe keeps one from
// running the text as a formula.
std::string text(std::string_view value) {
  const std::string shown = printable(value);
  const std::size_t start = shown.find_first_not_of(' ');
  const bool is_formula = start != std::string::npos && shown.find_first_of("=+-@") == start;
  std::string cell = is_formula ? "\"'" : "\"";
  for (const char letter : shown) cell.append(letter == '"' ? 2 : 1, letter);
  return shown.empty() ? "" : cell + '"';
}

template <class Number>
std::string number_if(bool is_known, Number value) {
  return is_known ? fmt::format("{}", value) : "";
}

Cells cells_of(const Report& report, const Result& result) {
  static const Measurement none;
  const Task& task = result.task;
  const bool timed = result.measurement.has_value();
  const Measurement& measured = result.measurement ? *result.measurement : none;
  const Timing& wall = measured.wall_us;
  const Difference differs = result.peer.differs.value_or(Difference{});
  const GridSize grid = task.grid.value_or(GridSize{});
  const std::optional<Difference>& changed = measured.answer.against_greedy;
  const bool is_scored = measured.answer.quality.has_value();
  const Quality quality = measured.answer.quality.value_or(Quality{});
  std::vector<std::string> options;
  for (const auto& option : task.options) options.push_back(option_text(option));
  return {{"algorithm", text(result.algorithm)},
          {"device", text(result.device)},
          {"dataset", text(task.dataset)},
          {"boxes", number_if(task.boxes.has_value(), task.boxes.value_or(0))},
          {"iou", number_if(task.iou.has_value(), task.iou.value_or(0))},
          {"options", text(fmt::format("{}", fmt::join(options, ", ")))},
          {"status", name_of(result.status)},
          {"reason", text(timed ? differs.detail : result.reason)},
          {"kept", number_if(timed, measured.answer.kept)},
          {"added", number_if(timed, differs.added)},
          {"lost", number_if(timed, differs.lost)},
          {"median_us", number_if(timed, wall.median)},
          {"min_us", number_if(timed, wall.min)},
          {"q1_us", number_if(timed, wall.q1)},
          {"q3_us", number_if(timed, wall.q3)},
          {"max_us", number_if(timed, wall.max)},
          {"event_median_us", measured.event_us ? number_if(true, measured.event_us->median) : ""},
          {"processes", number_if(timed, wall.samples.size())},
          {"workspace_bytes", number_if(measured.has_workspace(), measured.workspace_bytes)},
          {"problem", text(task.problem)},
          {"rule", text(task.rule)},
          {"precision", text(task.precision)},
          {"input_sha256", text(task.input_sha256)},
          {"answer_sha256", text(measured.answer.sha256)},
          {"cpu", text(report.machine.cpu)},
          {"gpu", text(report.machine.gpu ? report.machine.gpu->name : "")},
          {"commit", text(report.machine.commit.value_or(""))},
          {"started", text(report.started)},
          {"partial", report.partial ? "true" : "false"},
          {"width", number_if(task.grid.has_value(), grid.width)},
          {"height", number_if(task.grid.has_value(), grid.height)},
          {"added_to_greedy", changed ? number_if(true, changed->added) : ""},
          {"lost_from_greedy", changed ? number_if(true, changed->lost) : ""},
          {"ap", number_if(is_scored, quality.ap)},
          {"ap50", number_if(is_scored, quality.ap50)},
          {"ap75", number_if(is_scored, quality.ap75)},
          {"recall", number_if(is_scored, quality.recall)},
          {"truth_sha256", text(quality.truth_sha256)},
          {"layout", text(task.layout)}};
}

template <class Part>
std::string line(const Cells& cells, Part Cells::value_type::*part) {
  std::vector<Part> parts;
  for (const auto& cell : cells) parts.push_back(cell.*part);
  return fmt::format("{}\n", fmt::join(parts, ","));
}

}  // namespace

std::string to_csv(std::span<const Report> reports) {
  std::string csv = line(cells_of({}, {}), &Cells::value_type::first);
  for (const Report& report : reports) {
    for (const Result& result : report.results) {
      csv += line(cells_of(report, result), &Cells::value_type::second);
    }
  }
  return csv;
}

}  // namespace nms::reports
