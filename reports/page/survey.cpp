#include "reports/page/survey.hpp"

#include <algorithm>
#include <set>

namespace nms::reports {
namespace {

// A run without a GPU joins a machine with one only if no other fits as well.
Survey& home_of(const Report& run, std::vector<Survey>& surveys) {
  const auto fits = [&](const Survey& survey) {
    return same_hardware(run.machine, survey.machine);
  };
  const bool is_plain = std::count_if(surveys.begin(), surveys.end(), fits) == 1;
  const auto home = std::find_if(surveys.begin(), surveys.end(), [&](const Survey& survey) {
    return fits(survey) &&
           (is_plain || survey.machine.gpu.has_value() == run.machine.gpu.has_value());
  });
  return home != surveys.end() ? *home : surveys.emplace_back(Survey{.machine = run.machine});
}

// An input keeps the name that it first had, unless a run holds it under several.
void arrange(Survey& survey) {
  std::map<std::string, std::string> first_names;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  std::set<std::string> peers;
  for (const Report* run : survey.runs) {
    std::map<std::string, std::set<std::string>> names;
    for (const Result& result : run->results)
      names[task_key(result.task)].insert(result.task.dataset);
    for (const Result& result : run->results) {
      const std::string key = task_key(result.task);
      const std::string& first_name =
          first_names.try_emplace(key, result.task.dataset).first->second;
      const std::string& name = names[key].size() == 1 ? first_name : result.task.dataset;
      const auto [place, is_new] = places.try_emplace({key, name}, survey.cases.size());
      if (is_new) survey.cases.push_back({result.task});
      survey.cases[place->second].history[result.algorithm].push_back({run, &result});
      if (std::count(survey.algorithms.begin(), survey.algorithms.end(), result.algorithm) == 0) {
        survey.algorithms.push_back(result.algorithm);
      }
      if (is_peer(result)) peers.insert(result.algorithm);
    }
    if (run->machine.empty_launch_us) survey.machine = run->machine;
  }
  std::stable_partition(survey.algorithms.begin(), survey.algorithms.end(),
                        [&](const std::string& name) { return !peers.contains(name); });
  std::vector<const Task*> tasks;
  tasks.reserve(survey.cases.size());
  for (const Case& one : survey.cases) tasks.push_back(&one.task);
  survey.labels = TaskLabels(tasks);
  for (Case& one : survey.cases) one.label = survey.labels.of(one.task);
}

}  // namespace

Outcome Case::latest(const std::string& algorithm) const {
  const auto outcomes = history.find(algorithm);
  if (outcomes == history.end()) return {};
  Outcome shown = outcomes->second.front();
  for (const Outcome& later : outcomes->second) {
    const Status status = shown.result->status;
    const std::string commit = later.run->machine.commit.value_or("");
    if (commit == shown.run->machine.commit.value_or("")) {
      if (later.result->status == Status::skipped && status != Status::skipped) continue;
      if (status == Status::wrong && !commit.ends_with("-dirty")) continue;
    }
    shown = later;
  }
  return shown;
}

std::vector<const Result*> Case::timed() const {
  std::vector<const Result*> results;
  for (const auto& entry : history) {
    if (const Result* result = current(entry.first); result->measurement) results.push_back(result);
  }
  std::stable_sort(results.begin(), results.end(), [](const Result* one, const Result* other) {
    return median_us(*one) < median_us(*other);
  });
  return results;
}

const Result* Case::fastest(std::string_view device) const {
  for (const Result* result : timed()) {
    if (result->is_exact() && (device.empty() || result->device == device)) return result;
  }
  return nullptr;
}

std::vector<Survey> survey(std::span<const Report> runs) {
  std::vector<Survey> surveys;
  for (const bool with_gpu : {true, false}) {
    for (const Report& run : runs) {
      if (run.machine.gpu.has_value() == with_gpu) home_of(run, surveys).runs.push_back(&run);
    }
  }
  for (Survey& one : surveys) {
    std::sort(one.runs.begin(), one.runs.end(), [](const Report* first, const Report* second) {
      return std::tie(first->started, first) < std::tie(second->started, second);
    });
    arrange(one);
  }
  return surveys;
}

}  // namespace nms::reports
