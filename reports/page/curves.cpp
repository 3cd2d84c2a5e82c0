#include "reports/page/curves.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "reports/page/line_chart.hpp"
#include "reports/problems.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

double items_of(const Case& one) { return static_cast<double>(size_of(one.task)); }

const char* noun_of(const Family& family) {
  return nouns_of(family.cases.front()->task.problem).input;
}

double workspace_of(const Result& result) {
  return static_cast<double>(result.measurement.value().workspace_bytes);
}

std::string workspace_text(double bytes) { return bytes_text(static_cast<std::uint64_t>(bytes)); }

// Leaves out the results whose y is 0.
std::vector<LineChart::Series> series_of(const Survey& survey, const Family& family,
                                         double (*x_of)(const Case&),
                                         double (*y_of)(const Result&) = median_us,
                                         std::string (*y_text)(double) = duration_text) {
  std::vector<LineChart::Series> all;
  for (const std::string& algorithm : survey.algorithms) {
    LineChart::Series series{algorithm};
    for (const Case* one : family.cases) {
      const Result* result = one->current(algorithm);
      if (result == nullptr || !result->measurement || y_of(*result) <= 0) continue;
      series.on_gpu = result->device == "cuda";
      series.is_peer = is_peer(*result);
      series.dots.push_back(
          {{x_of(*one), y_of(*result)},
           result->is_exact(),
           fmt::format("{} on {}: {}", algorithm, one->label, y_text(y_of(*result)))});
    }
    if (!series.dots.empty()) all.push_back(series);
  }
  return all;
}

// Where the best GPU time falls below the best CPU time for good, between two measured sizes.
void mark_crossover(const Family& family, LineChart& chart) {
  std::vector<Point> leads;  // The logarithms of the size, and of the CPU's time over the GPU's.
  for (const Case* one : family.cases) {
    const Result* cpu = one->fastest("cpu");
    const Result* gpu = one->fastest("cuda");
    if (cpu == nullptr || gpu == nullptr) continue;
    leads.push_back({std::log(items_of(*one)), std::log(median_us(*cpu) / median_us(*gpu))});
  }
  if (leads.empty()) return;
  const auto last_loss =
      std::find_if(leads.rbegin(), leads.rend(), [](Point lead) { return lead.y <= 0; });
  if (last_loss == leads.rend()) {
    chart.caption = "The GPU is ahead at every size that both ran.";
  } else if (last_loss == leads.rbegin()) {
    chart.caption = "The CPU is ahead at the largest size that both ran.";
  } else {
    const Point before = *last_loss;
    const Point after = *std::prev(last_loss);
    const double size = std::exp(std::lerp(before.x, after.x, before.y / (before.y - after.y)));
    const double unit = std::pow(10.0, std::max(std::floor(std::log10(size)) - 1, 0.0));
    const std::string about = with_commas(std::llround(std::round(size / unit) * unit));
    chart.axis_aligned = {size, "crossover, " + about};
    chart.caption =
        fmt::format("The GPU overtakes the CPU at about {} {}.", about, noun_of(family));
  }
}

// Whichever of the commit, the day and the hour first tells the runs apart, or else their numbers.
void name_runs(const std::vector<const Report*>& runs, LineChart& chart) {
  const auto part = [](const std::string& text, std::size_t from, std::size_t size) {
    return text.substr(std::min(from, text.size()), size);
  };
  for (const std::string_view by : {"commit", "day", "time of day (UTC)", "run"}) {
    chart.x_label = fmt::format("{}, oldest first", by);
    chart.steps.clear();
    for (const Report* run : runs) {
      chart.steps.push_back(by == "commit" ? part(run->machine.commit.value_or(""), 0, 7)
                            : by == "day"  ? part(run->started, 0, 10)
                            : by == "run"  ? std::to_string(chart.steps.size() + 1)
                                           : part(run->started, 11, 8));
    }
    const std::set<std::string> distinct(chart.steps.begin(), chart.steps.end());
    if (distinct.size() == runs.size() && !distinct.contains("")) return;
  }
}

}  // namespace

View growth_chart(const Survey& survey, const Family& family, Styles& styles) {
  LineChart chart{.title = "Time by size: " + family.label,
                  .x_label = noun_of(family),
                  .series = series_of(survey, family, items_of)};
  const bool has_gpu = std::any_of(chart.series.begin(), chart.series.end(),
                                   [](const LineChart::Series& series) { return series.on_gpu; });
  if (const double floor = survey.machine.empty_launch_us.value_or(0); has_gpu && floor > 0) {
    chart.level = {std::max(floor, kShortestUs), "empty launch, " + duration_text(floor)};
  }
  mark_crossover(family, chart);
  return chart.draw(styles);
}

View memory_growth_chart(const Survey& survey, const Family& family, Styles& styles) {
  const LineChart chart{
      .title = "Workspace by size: " + family.label,
      .x_label = noun_of(family),
      .y_tick = bytes_tick,
      .series = series_of(survey, family, items_of, workspace_of, workspace_text)};
  return chart.series.empty() ? View() : chart.draw(styles);
}

View overlap_chart(const Survey& survey, const Family& family, Styles& styles) {
  constexpr std::size_t kMaxNamed = 12;
  const bool is_one_input =
      family.cases.front()->task.input_sha256 == family.cases.back()->task.input_sha256;
  std::vector<std::string> names;
  names.reserve(family.cases.size());
  for (const Case* one : family.cases) {
    names.push_back(is_one_input ? fmt::format("{}", one->task.iou.value_or(0))
                                 : one->task.dataset);
  }
  const LineChart chart{.title = family.label,
                        .caption = names.size() > kMaxNamed
                                       ? ""
                                       : fmt::format("From the left: {}{}.",
                                                     is_one_input ? "IoU " : "", list_text(names)),
                        .x_label = "overlap density: boxes for each one kept",
                        .series = series_of(survey, family, boxes_per_kept)};
  return chart.draw(styles);
}

View trend_chart(const Survey& survey, const Case& one, Styles& styles) {
  std::map<std::string, std::vector<Outcome>> repeated = one.history;
  std::set<const Report*> used;
  for (auto& entry : repeated) {
    std::vector<Outcome>& outcomes = entry.second;
    std::erase_if(outcomes, [](Outcome outcome) { return !outcome.result->measurement; });
    if (outcomes.size() < 2 || outcomes.front().run == outcomes.back().run) outcomes.clear();
    for (const Outcome outcome : outcomes) used.insert(outcome.run);
  }
  if (used.empty()) return {};
  std::vector<const Report*> runs = survey.runs;
  std::erase_if(runs, [&](const Report* run) { return !used.contains(run); });

  LineChart chart{.title = "Change in time: " + one.label, .y_tick = percent_tick};
  name_runs(runs, chart);
  for (const std::string& algorithm : survey.algorithms) {
    LineChart::Series& series = chart.series.emplace_back(LineChart::Series{algorithm});
    for (const auto& [run, result] : repeated[algorithm]) {
      const auto step = std::find(runs.begin(), runs.end(), run) - runs.begin() + 1;
      const double growth = median_us(*result) / median_us(*repeated[algorithm].front().result);
      series.on_gpu = result->device == "cuda";
      series.is_peer = is_peer(*result);
      series.dots.push_back(
          {{static_cast<double>(step), 100 * (growth - 1)},
           result->is_exact(),
           fmt::format("{}, {} {}: {}", algorithm, run->started, commit_text(run->machine),
                       duration_text(median_us(*result)))});
    }
  }
  return chart.draw(styles);
}

}  // namespace nms::reports
