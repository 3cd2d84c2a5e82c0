#include "reports/page/frontier.hpp"

#include <fmt/format.h>

#include "reports/page/line_chart.hpp"
#include "reports/rules.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

struct Candidate {
  const Result* result;
  Point value;
  double merit;  // Higher is better.
  std::string figure;
};

// The fastest first.
std::vector<Candidate> candidates_of(const TradeOff& trade_off, bool by_ap) {
  std::vector<Candidate> all;
  for (const auto& [fastest, changed, quality] : trade_off.rules) {
    const double time = median_us(*fastest);
    if (by_ap && quality) {
      all.push_back(
          {fastest, {time, quality->ap}, quality->ap, fmt::format("AP {:.4f}", quality->ap)});
    } else if (!by_ap && changed) {
      const double rows = static_cast<double>(changed->added) + static_cast<double>(changed->lost);
      all.push_back({fastest,
                     {time, rows},
                     -rows,
                     fmt::format("{} added, {} lost", with_commas(changed->added),
                                 with_commas(changed->lost))});
    }
  }
  std::stable_sort(all.begin(), all.end(), [](const Candidate& one, const Candidate& other) {
    return one.value.x < other.value.x;
  });
  return all;
}

bool is_beaten(const Candidate& one, const std::vector<Candidate>& all) {
  return std::any_of(all.begin(), all.end(), [&](const Candidate& other) {
    return other.value.x <= one.value.x && other.merit >= one.merit &&
           (other.value.x < one.value.x || other.merit > one.merit);
  });
}

// With its parameters only if they tell it from another.
std::string name_of(const Task& task, const std::vector<Candidate>& all) {
  const auto namesakes = std::count_if(all.begin(), all.end(), [&](const Candidate& other) {
    return other.result->task.rule == task.rule;
  });
  return namesakes > 1 ? rule_text(task) : task.rule;
}

}  // namespace

View frontier_chart(const TradeOff& trade_off, Styles& styles) {
  const bool by_ap = candidates_of(trade_off, true).size() > 1;
  const std::vector<Candidate> candidates = candidates_of(trade_off, by_ap);
  if (candidates.size() < 2) return {};
  LineChart chart{
      .title = fmt::format("{} by time: {}", by_ap ? "AP" : "Rows changed", trade_off.label),
      .x_label = by_ap ? "time; up and left is better" : "time; down and left is better",
      .x_tick = time_tick,
      .y_tick = count_tick,
      .least_linear_span = by_ap ? 0.004 : 4};
  std::vector<std::string> unbeaten;
  for (const Candidate& one : candidates) {
    const std::string rule = name_of(one.result->task, candidates);
    const bool is_on_frontier = !is_beaten(one, candidates);
    const std::string tip = fmt::format("{} by {}: {}, {}", rule, one.result->algorithm,
                                        duration_text(one.value.x), one.figure);
    chart.series.push_back({.name = rule, .dots = {{one.value, is_on_frontier, tip}}});
    if (!is_on_frontier) continue;
    unbeaten.push_back(rule);
    chart.frontier.push_back(one.value);
  }
  chart.caption = fmt::format("On the frontier, from the left: {}.", list_text(unbeaten));
  return chart.draw(styles);
}

}  // namespace nms::reports
