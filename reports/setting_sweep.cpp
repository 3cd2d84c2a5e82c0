#include "reports/setting_sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "reports/columns.hpp"
#include "reports/rules.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

using Setting = SettingSweep::Setting;

constexpr const char* kThresholdName = "IoU";

// What all the settings of a sweep have in common.
Task without_setting(const Task& task) {
  Task common = under_greedy(task);
  common.iou.reset();
  return common;
}

std::optional<Setting> scored_setting(const Case& one) {
  for (const Result* result : one.timed()) {
    const std::optional<Quality>& quality = result->measurement.value().answer.quality;
    if (!result->is_exact() || !quality) continue;
    Task task = without_idle_threshold(one.task);
    std::map<std::string, double> values;
    if (task.iou) values[kThresholdName] = *task.iou;
    const Options common = without_setting(task).options;
    for (const auto& [name, value] : one.task.options) {
      if (common.contains(name) || std::holds_alternative<bool>(value)) continue;
      values[name] = std::visit([](auto number) { return static_cast<double>(number); }, value);
      task.options.erase(name);
    }
    return Setting{result, *quality, rule_text(task), values};
  }
  return std::nullopt;
}

// Runs at different thresholds repeat a rule that has none. It counts once.
void put_in_order(SettingSweep& sweep) {
  Row rules;
  std::set<std::string> parameters;  // A capital letter puts the threshold first.
  for (const Setting& setting : sweep.settings) {
    add_once(rules, setting.rule);
    for (const auto& value : setting.values) parameters.insert(value.first);
  }
  sweep.parameters.assign(parameters.begin(), parameters.end());
  const auto place = [&](const Setting& setting) {
    return std::pair(std::ranges::find(rules, setting.rule), setting.values);
  };
  std::ranges::stable_sort(sweep.settings, {}, place);
  sweep.settings.erase(std::ranges::unique(sweep.settings, {}, place).begin(),
                       sweep.settings.end());
}

void mark_best(std::vector<Setting>& settings) {
  constexpr double kRounding = 1e-12;  // Equal figures may have been summed in another order.
  double best = 0;
  std::map<std::string, double> best_of;
  for (const Setting& setting : settings) {
    best = std::max(best, setting.quality.ap);
    best_of[setting.rule] = std::max(best_of[setting.rule], setting.quality.ap);
  }
  for (Setting& setting : settings) {
    const double ap = setting.quality.ap;
    setting.is_best = ap > 0 && ap >= best - kRounding;
    setting.is_best_of_rule = ap > 0 && ap >= best_of[setting.rule] - kRounding;
  }
}

}  // namespace

bool SettingSweep::covers(const Task& task) const {
  return without_setting(task) == without_setting(settings.at(0).result->task);
}

std::vector<double> SettingSweep::values_of(const std::string& rule,
                                            const std::string& parameter) const {
  std::set<double> values;
  for (const Setting& setting : settings) {
    if (setting.rule == rule && setting.values.contains(parameter))
      values.insert(setting.values.at(parameter));
  }
  return {values.begin(), values.end()};
}

std::string SettingSweep::name_of(const Setting& setting, const std::string& left_out) const {
  Row parts;
  for (const auto& [name, value] : setting.values) {
    const auto differs =
        [&, own = std::pair<const std::string, double>(name, value)](const Setting& other) {
          return other.rule == setting.rule && std::ranges::count(other.values, own) == 0;
        };
    if (name != left_out && std::ranges::any_of(settings, differs))
      parts.push_back(fmt::format("{} {}", name, value));
  }
  return parts.empty() ? setting.rule
                       : fmt::format("{} ({})", setting.rule, fmt::join(parts, ", "));
}

std::string SettingSweep::verdict() const {
  const auto best = std::ranges::find_if(settings, &Setting::is_best);
  if (best == settings.end())
    return "AP is 0 at every setting. Check that the boxes and their classes were read rightly.";
  const std::string start =
      fmt::format("Best: {}, with AP {:.4f}", name_of(*best), best->quality.ap);
  if (const auto ties = std::ranges::count_if(settings, &Setting::is_best) - 1; ties > 0)
    return fmt::format("{}; {}.", start, count_text(ties, "other setting ties", "others tie"));
  Row ends;
  for (const auto& [name, value] : best->values) {
    const std::vector<double> tried = values_of(best->rule, name);
    const bool is_limit = value == 0 || (name == kThresholdName && value == 1);
    if (tried.size() > 1 && !is_limit && (value == tried.front() || value == tried.back()))
      ends.push_back(fmt::format("{} {}", value == tried.front() ? "lowest" : "highest", name));
  }
  if (ends.empty()) return start + ".";
  return fmt::format("{}. That is the {} tried, so a wider sweep may do better.", start,
                     list_text(ends));
}

std::vector<SettingSweep> setting_sweeps(const Survey& survey) {
  std::vector<SettingSweep> sweeps;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> places;
  std::map<std::string, std::set<std::string>> truths;  // By label.
  for (const Case& one : survey.cases) {
    const std::optional<Setting> setting = scored_setting(one);
    if (!setting) continue;
    const Task common = without_setting(one.task);
    const std::string& truth = setting->quality.truth_sha256;
    const auto [place, is_new] =
        places.try_emplace({task_key(common), common.dataset, truth}, sweeps.size());
    if (is_new)
      truths[sweeps.emplace_back(SettingSweep{survey.labels.of(common)}).label].insert(truth);
    sweeps[place->second].settings.push_back(*setting);
  }
  for (SettingSweep& sweep : sweeps) {
    put_in_order(sweep);
    mark_best(sweep.settings);
    if (truths[sweep.label].size() > 1)
      sweep.label += fmt::format(", by annotations {:.8}", sweep.settings[0].quality.truth_sha256);
  }
  std::erase_if(sweeps, [](const SettingSweep& sweep) {
    return std::ranges::adjacent_find(sweep.settings, {}, &Setting::rule) == sweep.settings.end();
  });
  return sweeps;
}

}  // namespace nms::reports
