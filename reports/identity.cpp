#include "reports/identity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/rules.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

using Texts = std::vector<std::string>;

// Numbers are compared as text, in which 1 and 1.0 are the same. The defaults go unsaid.
Texts settings_of(const Task& task) {
  Texts settings;
  if (task.problem != "boxes") settings.push_back(task.problem);
  if (!task.layout.empty()) settings.push_back(task.layout);
  if (!has_standard_rule(task)) settings.push_back(task.rule);
  if (task.precision != "f32") settings.push_back(task.precision);
  if (task.iou) settings.push_back(fmt::format("IoU {}", *task.iou + 0.0));
  for (const auto& option : task.options) settings.push_back(option_text(option));
  return settings;
}

bool contains(const Texts& texts, const std::string& text) {
  return std::find(texts.begin(), texts.end(), text) != texts.end();
}

// A data set's rotated boxes are another input, which the rule's name tells apart already.
std::pair<std::string, bool> input_name(const Task& task) {
  return {task.dataset, is_rotated(task)};
}

// Older reports may lack a count.
bool agree(int one, int other) { return one == other || one == 0 || other == 0; }

}  // namespace

std::string settings_key(const Task& task) {
  return fmt::format("{}", fmt::join(settings_of(task), "\n"));
}

std::string task_key(const Task& task) { return task.input_sha256 + settings_key(task); }

std::string option_text(const Options::value_type& option) {
  const auto& [name, value] = option;
  if (value == Options::mapped_type(true)) return name;
  return name + std::visit([](auto held) { return fmt::format(" {}", held); }, value);
}

std::vector<const Task*> tasks_of(const Report& report) {
  std::vector<const Task*> tasks;
  tasks.reserve(report.results.size());
  for (const Result& result : report.results) tasks.push_back(&result.task);
  return tasks;
}

TaskLabels::TaskLabels(const std::vector<const Task*>& tasks) {
  for (const Task* task : tasks) {
    const Texts own = settings_of(*task);
    Texts& shared = shared_.try_emplace(task->problem, own).first->second;
    std::erase_if(shared, [&](const std::string& setting) { return !contains(own, setting); });
    std::string& input =
        only_input_.try_emplace(input_name(*task), task->input_sha256).first->second;
    if (input != task->input_sha256) input.clear();
  }
}

std::string TaskLabels::shared() const {
  if (shared_.size() == 1) {
    Texts settings = shared_.begin()->second;
    std::replace(settings.begin(), settings.end(), std::string("edges"), std::string("edge NMS"));
    return fmt::format("{}", fmt::join(settings, ", "));
  }
  Texts clauses;
  for (auto [problem, settings] : shared_) {
    std::erase(settings, problem);
    if (!settings.empty())
      clauses.push_back(fmt::format("{} for {}", fmt::join(settings, ", "), problem));
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

std::string TaskLabels::qualified(const std::string& name, const Task& task) const {
  return with_own_settings(name, task, {});
}

std::string TaskLabels::of(const Task& task) const {
  const auto known = only_input_.find(input_name(task));
  const bool is_ambiguous = known != only_input_.end() && known->second.empty();
  return with_own_settings(
      task.dataset, task,
      is_ambiguous ? Texts{"input " + task.input_sha256.substr(0, 8)} : Texts{});
}

std::string TaskLabels::with_own_settings(const std::string& name, const Task& task,
                                          Texts own) const {
  const auto shared = shared_.find(task.problem);
  for (const std::string& setting : settings_of(task)) {
    if (shared == shared_.end() || !contains(shared->second, setting)) own.push_back(setting);
  }
  return own.empty() ? name : fmt::format("{} ({})", name, fmt::join(own, ", "));
}

bool same_processors(const Machine& one, const Machine& other) {
  if (one.cpu != other.cpu) return false;
  return !one.gpu || !other.gpu ||
         (one.gpu->name == other.gpu->name &&
          agree(one.gpu->multiprocessors, other.gpu->multiprocessors));
}

bool same_hardware(const Machine& one, const Machine& other) {
  return same_processors(one, other) && agree(one.cpu_threads, other.cpu_threads);
}

std::string hardware_text(const Machine& machine) {
  std::string text = (machine.gpu ? machine.gpu->name + ", " : "") + machine.cpu;
  if (machine.cpu_threads == 0) return text;
  return fmt::format("{} with {}", text, count_text(machine.cpu_threads, "thread", "threads"));
}

std::string commit_text(const Machine& machine) {
  const std::string commit = machine.commit.value_or("");
  const bool is_cut = commit.size() > 40 && commit.ends_with("-dirty");
  return commit.size() < 40 ? commit : commit.substr(0, 12) + (is_cut ? "-dirty" : "");
}

}  // namespace nms::reports
