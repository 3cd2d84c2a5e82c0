// When tasks or machines are the same, and what to call them.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "reports/report.hpp"

namespace nms::reports {

// Equal for the same rule, precision, threshold and options.
std::string settings_key(const Task& task);

// Equal if the input is the same as well, whatever its data set was called.
std::string task_key(const Task& task);

// Such as "max_out 100" or "cold".
std::string option_text(const Options::value_type& option);

std::vector<const Task*> tasks_of(const Report& report);

// Short names that tell a group of tasks apart. Each problem has its own shared settings.
class TaskLabels {
 public:
  explicit TaskLabels(const std::vector<const Task*>& tasks);

  // The settings of all the tasks, such as "IoU 0.5, cold" or, with several problems, "IoU 0.5 for
  // boxes; step 2 for edges". It may be empty.
  std::string shared() const;

  // `name`, then the task's other settings: "crowd (max_out 100)".
  std::string qualified(const std::string& name, const Task& task) const;

  // Its data set, qualified; with the start of its hash if another input has that name.
  std::string of(const Task& task) const;

 private:
  std::string with_own_settings(const std::string& name, const Task& task,
                                std::vector<std::string> own) const;

  std::map<std::string, std::vector<std::string>> shared_;  // By problem.
  // By name, and whether it is rotated. Empty if it has several.
  std::map<std::pair<std::string, bool>, std::string> only_input_;
};

// The same model of CPU and of GPU. A run that used no GPU names none, so it matches any.
bool same_processors(const Machine& one, const Machine& other);

// The same number of CPU threads as well.
bool same_hardware(const Machine& one, const Machine& other);

std::string hardware_text(const Machine& machine);

// Its first 12 digits, and "-dirty" if it has that. Empty if it is unknown.
std::string commit_text(const Machine& machine);

}  // namespace nms::reports
