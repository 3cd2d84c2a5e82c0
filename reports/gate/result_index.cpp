#include "reports/gate/result_index.hpp"

#include <algorithm>

#include "reports/identity.hpp"
#include "reports/rules.hpp"

namespace nms::reports {
namespace {

// A rule without a threshold does the same work whatever threshold its run had.
std::string input_key(const Task& task) { return task_key(without_idle_threshold(task)); }

std::string name_key(const Task& task) {
  return task.dataset + '\0' + settings_key(without_idle_threshold(task));
}

}  // namespace

ResultIndex::ResultIndex(const Report& report) {
  for (const Result& result : report.results) {
    by_task_.insert({{result.algorithm, input_key(result.task)}, &result});
    input_by_name_[{result.algorithm, name_key(result.task)}] = result.task.input_sha256;
  }
}

const Result* ResultIndex::find(const std::string& algorithm, const Task& task) const {
  const auto [first, last] = by_task_.equal_range({algorithm, input_key(task)});
  if (first == last) return nullptr;
  const auto namesake = std::find_if(
      first, last, [&](const auto& entry) { return entry.second->task.dataset == task.dataset; });
  return (namesake != last ? namesake : first)->second;
}

bool ResultIndex::has_on_other_input(const Result& result) const {
  const auto input = input_by_name_.find({result.algorithm, name_key(result.task)});
  return input != input_by_name_.end() && input->second != result.task.input_sha256;
}

}  // namespace nms::reports
