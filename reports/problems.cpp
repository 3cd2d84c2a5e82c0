#include "reports/problems.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/text.hpp"

namespace nms::reports {

Nouns nouns_of(const std::string& problem) {
  if (problem == "heads") return {"anchors", "detections"};
  return problem == "edges" ? Nouns{"samples", "edges"} : Nouns{"boxes", "kept"};
}

std::vector<std::string> problems_of(const std::vector<const Task*>& tasks) {
  std::vector<std::string> problems;
  for (const Task* task : tasks) {
    if (std::count(problems.begin(), problems.end(), task->problem) == 0)
      problems.push_back(task->problem);
  }
  return problems;
}

std::int64_t size_of(const Task& task) {
  return task.grid ? std::int64_t{task.grid->width} * task.grid->height : task.boxes.value_or(0);
}

std::string size_text(const Task& task) {
  if (task.grid) return fmt::format("{}x{}", task.grid->width, task.grid->height);
  return task.boxes ? with_commas(*task.boxes) : "";
}

std::string bandwidth_share_text(const Result& result, const Machine& machine) {
  const Task& task = result.task;
  const double copy_gb_per_s = machine.copy_gb_per_s.value_or(0);
  if (!result.measurement || result.device != "cuda" || !task.grid || copy_gb_per_s <= 0 ||
      task.options.contains("compact") || task.options.contains("transfers")) {
    return "";
  }
  // Three planes are read and two maps written.
  const double bytes = 5 * (task.precision == "f64" ? 8 : 4) * static_cast<double>(size_of(task));
  const double gb_per_s = bytes / 1e3 / std::max(result.measurement->wall_us.median, kShortestUs);
  return fmt::format(" ({:.0f}%)", 100 * gb_per_s / copy_gb_per_s);
}

std::string bandwidth_legend(const Machine& machine) {
  return fmt::format(
      "In brackets: the share of the GPU's copy bandwidth ({:.0f} GB/s), at 20 bytes a sample in "
      "f32 and 40 in f64.",
      machine.copy_gb_per_s.value_or(0));
}

}  // namespace nms::reports
