// AP against the setting, for the terminal's table and the page's chart.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/page/survey.hpp"

namespace nms::reports {

// The scored results on one data set that differ only in the rule, its threshold and its numbers.
struct SettingSweep {
  struct Setting {
    const Result* result;  // Of the fastest method.
    Quality quality;
    std::string rule;                      // With its parameters that are not numbers.
    std::map<std::string, double> values;  // By the names in `parameters`.
    bool is_best = false;                  // Several can tie, as they can for the next.
    bool is_best_of_rule = false;
  };

  bool covers(const Task& task) const;

  // Those that a parameter has under a rule, in ascending order.
  std::vector<double> values_of(const std::string& rule, const std::string& parameter) const;

  // Such as "soft-linear (IoU 0.5, score_floor 0.01)". It names only what the rule was swept over,
  // and not `left_out`.
  std::string name_of(const Setting& setting, const std::string& left_out = "") const;

  // Names the best setting, and says if the sweep stops too early to be sure of it.
  std::string verdict() const;

  std::string label{};
  std::vector<std::string> parameters{};  // Those that any setting has, the threshold first.
  std::vector<Setting> settings{};        // By rule, and then by ascending values.
};

// Leaves out the data sets on which no rule has two scored settings. The text is not escaped.
std::vector<SettingSweep> setting_sweeps(const Survey& survey);

}  // namespace nms::reports
