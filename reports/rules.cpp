#include "reports/rules.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "algorithms/parameters.hpp"
#include "reports/identity.hpp"

namespace nms::reports {
namespace {

// The stored names of the parameters of a policy, a measure or a shape.
std::vector<std::string> variant_options() {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters()) {
    if (parameter.section != Parameter::Section::variant) continue;
    names.insert(names.end(), parameter.stored_names.begin(), parameter.stored_names.end());
  }
  return names;
}

bool has_threshold(const std::string& rule) {
  try {
    return find_rule(rule).has_threshold();
  } catch (const std::invalid_argument&) {  // A report may name a rule that this version lacks.
    return true;
  }
}

}  // namespace

bool has_standard_rule(const Task& task) {
  return task.rule == (task.problem == "edges" ? "parabola" : "greedy");
}

bool is_rotated(const Task& task) { return task.rule.ends_with("rotated"); }

Task under_greedy(Task task) {
  task.rule = "greedy";
  for (const std::string& name : variant_options()) task.options.erase(name);
  return task;
}

Task without_idle_threshold(Task task) {
  if (task.iou && !has_threshold(task.rule)) task.iou.reset();
  return task;
}

std::string rule_text(const Task& task) {
  std::vector<std::string> parameters;
  for (const std::string& name : variant_options()) {
    const auto option = task.options.find(name);
    if (option != task.options.end()) parameters.push_back(option_text(*option));
  }
  if (parameters.empty()) return task.rule;
  return fmt::format("{} ({})", task.rule, fmt::join(parameters, ", "));
}

}  // namespace nms::reports
