#include "reports/page/families.hpp"

#include <fmt/format.h>

#include <regex>

#include "reports/problems.hpp"
#include "reports/rules.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

struct Kinship {
  std::string key{};  // Empty for a case that has no place on such a curve.
  std::string label{};
};

// In order of first appearance, other rules after greedy. Each is sorted by x, and has at least two
// values of it.
template <class KinshipOf, class Position>
std::vector<Family> families_by(const Survey& survey, KinshipOf kinship_of, Position x_of) {
  std::vector<Family> families;
  std::map<std::string, std::size_t> places;
  for (const Case& one : survey.cases) {
    const Kinship kinship = kinship_of(one);
    if (kinship.key.empty() || x_of(one) <= 0 || one.timed().empty()) continue;
    const auto [place, is_new] = places.try_emplace(kinship.key, families.size());
    if (is_new) families.push_back({kinship.label, {}});
    families[place->second].cases.push_back(&one);
  }
  for (Family& family : families) {
    std::stable_sort(family.cases.begin(), family.cases.end(),
                     [&](const Case* one, const Case* other) { return x_of(*one) < x_of(*other); });
  }
  std::erase_if(families, [&](const Family& family) {
    return x_of(*family.cases.front()) == x_of(*family.cases.back());
  });
  std::stable_partition(families.begin(), families.end(), [](const Family& family) {
    return has_standard_rule(family.cases.front()->task);
  });
  return families;
}

std::int64_t boxes_of(const Case& one) { return one.task.boxes.value_or(0); }

}  // namespace

double boxes_per_kept(const Case& one) {
  if (!has_standard_rule(one.task)) return 0;
  for (const char* cut : {"score_min", "top_k", "max_per_class", "max_out"}) {
    if (one.task.options.contains(cut)) return 0;
  }
  const Result* exact = one.fastest();
  const std::int64_t kept = exact != nullptr ? exact->measurement.value().answer.kept : 0;
  return kept > 0 ? static_cast<double>(boxes_of(one)) / static_cast<double>(kept) : 0;
}

std::string generator_of(const Task& task) {
  static const std::regex form(R"(([a-z_-]+)(:\d+(:(\d+))?)?)");
  if (task.problem == "heads") return "";  // The numbers in a head's name mean other things.
  std::smatch parts;
  if (task.dataset.size() > 100 || !std::regex_match(task.dataset, parts, form)) return "";
  const bool has_classes = parts[4].matched && parts[4] != "1";
  return parts.str(1) + (has_classes ? " with " + parts.str(4) + " classes" : "");
}

bool is_sized(const Task& task) {
  return task.dataset.find(':') != std::string::npos && !generator_of(task).empty();
}

std::vector<Family> growth_families(const Survey& survey) {
  const auto kinship_of = [&](const Case& one) -> Kinship {
    const std::string family = generator_of(one.task);
    if (family.empty()) return {};
    return {family + settings_key(one.task), survey.labels.qualified(family, one.task)};
  };
  return families_by(survey, kinship_of, [](const Case& one) { return size_of(one.task); });
}

std::vector<Family> overlap_families(const Survey& survey) {
  const auto by_input = [&](const Case& one) -> Kinship {
    Task task = one.task;
    task.iou.reset();
    return {task_key(task), survey.labels.of(task) + ", at several thresholds"};
  };
  const auto by_size = [&](const Case& one) -> Kinship {
    const std::string name = fmt::format("Data sets of {} boxes", with_commas(boxes_of(one)));
    return {name + settings_key(one.task), survey.labels.qualified(name, one.task)};
  };
  std::vector<Family> families = families_by(survey, by_input, boxes_per_kept);
  for (Family& family : families_by(survey, by_size, boxes_per_kept)) {
    families.push_back(std::move(family));
  }
  return families;
}

}  // namespace nms::reports
