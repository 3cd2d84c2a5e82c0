#include "reports/page/page.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <set>
#include <tuple>

#include "reports/join.hpp"
#include "reports/page/bars.hpp"
#include "reports/page/baseline.hpp"
#include "reports/page/curves.hpp"
#include "reports/page/frontier.hpp"
#include "reports/page/lead.hpp"
#include "reports/page/matrix.hpp"
#include "reports/page/setting_chart.hpp"
#include "reports/page/tables.hpp"
#include "reports/rules.hpp"

namespace nms::reports {
namespace {

// For each section and machine.
constexpr std::size_t kMaxCharts = 32;
constexpr std::size_t kUnfoldedCharts = 6;
constexpr double kTallChart = 450;  // With such charts, half as many are unfolded.

// In a large sweep, a generator's largest size stands for the rest.
std::vector<const Case*> featured_cases(const Survey& survey) {
  std::set<const Case*> passed_over;
  if (survey.cases.size() > kMaxCharts) {
    for (const Family& family : growth_families(survey)) {
      passed_over.insert(family.cases.begin(), family.cases.end() - 1);
    }
  }
  std::vector<const Case*> cases;
  for (const Case& one : survey.cases) {
    if (!passed_over.contains(&one)) cases.push_back(&one);
  }
  // The first charts are those that a reader sees, and the last may be left out.
  const auto rank = [](const Case* one) {
    const std::vector<const Result*> timed = one->timed();
    const bool has_peer = std::any_of(timed.begin(), timed.end(),
                                      [](const Result* result) { return is_peer(*result); });
    return std::tuple(!has_standard_rule(one->task), !has_peer, is_sized(one->task));
  };
  std::stable_sort(cases.begin(), cases.end(),
                   [&](const Case* one, const Case* other) { return rank(one) < rank(other); });
  return cases;
}

// By the id of their section.
std::map<std::string, std::vector<View>> charts_of(const Survey& survey, Styles& styles,
                                                   Styles& rule_styles) {
  std::map<std::string, std::vector<View>> charts;
  const auto add = [&](const char* section, View chart) {
    if (!chart.is_null()) charts[section].push_back(std::move(chart));
  };
  for (const SettingSweep& sweep : setting_sweeps(survey)) add("setting", setting_chart(sweep));
  for (const TradeOff& trade_off : trade_offs(survey))
    add("rules", frontier_chart(trade_off, rule_styles));
  for (const Family& family : growth_families(survey)) {
    add("growth", growth_chart(survey, family, styles));
    add("memory", memory_growth_chart(survey, family, styles));
  }
  for (const Family& family : overlap_families(survey)) {
    add("overlap", overlap_chart(survey, family, styles));
  }
  for (const Case* one : featured_cases(survey)) {
    add("speed-up", speed_up_chart(*one));
    add("spread", spread_chart(*one));
    add("memory", memory_chart(*one));
    add("trend", trend_chart(survey, *one, styles));
  }
  return charts;
}

struct Section {
  const char* id;
  const char* heading;
  const char* guide;
};

constexpr std::array<Section, 8> kSections = {{
    {"setting", "Choosing a setting",
     "AP against the threshold and the rules' parameters. A ring marks the best. The values that "
     "were tried stand at equal steps."},
    {"rules", "Rules",
     "Each rule's fastest method, and the rows that it adds to greedy's answer or loses from it. "
     "The line is the frontier: a hollow marker is a rule that another beats on one axis and at "
     "least equals on the other."},
    {"speed-up", "Speed-up",
     "How many times as fast each method is as the baseline named above it, on a logarithmic "
     "scale. "
     "That is a well-known library on the same device, if one ran. Peers are orange, and a hollow "
     "bar is one whose answer differs."},
    {"growth", "Growth",
     "Both axes are logarithmic. Lines are solid for GPU methods, dashed for CPU methods and "
     "dotted for peers. No GPU method can beat an empty launch. A chart names at most eight "
     "methods, and draws any others in pale grey."},
    {"overlap", "Overlap density",
     "The more the boxes overlap, the fewer are kept: 1 on the x axis means that none is "
     "suppressed."},
    {"spread", "Spread of the samples",
     "Around each method's own median. A box holds the middle half of the n samples, and its line "
     "the middle 90%."},
    {"memory", "Memory",
     "Scratch memory on the host and the GPU together. That of peers is unknown."},
    {"trend", "Trend",
     "Each run's median against the first run's on the same machine. Higher is slower."},
}};

// The panels of one chart count as one, and are folded together.
View group_of(const std::vector<View>& charts, const std::string& file_stem) {
  View group;
  std::size_t files = 0;
  std::size_t unfolded = kUnfoldedCharts;
  for (const View& chart : std::span(charts).first(std::min(charts.size(), kMaxCharts))) {
    View& list = group[files < unfolded ? "charts" : "folded"];
    for (View panel : chart.is_array() ? chart : View::array({chart})) {
      if (panel["height"] > kTallChart) unfolded = kUnfoldedCharts / 2;
      panel["file"] = fmt::format("{}-{}.svg", file_stem, ++files);
      list.push_back(std::move(panel));
    }
  }
  if (group.contains("folded")) group["folded_count"] = group["folded"].size();
  if (charts.size() > kMaxCharts) group["left_out"] = charts.size() - kMaxCharts;
  return group;
}

bool has_other_rules(const Survey& survey) {
  return std::any_of(survey.cases.begin(), survey.cases.end(), [](const Case& one) {
    return !has_standard_rule(one.task) && one.fastest() != nullptr;
  });
}

View page_view(std::span<const Report> runs) {
  const std::vector<Survey> surveys = survey(runs);
  View page = {{"several", surveys.size() > 1}, {"gaps", missing_shards(runs)}};
  for (const auto& [id, heading, guide] : kSections)
    page["sections"].push_back({{"id", id}, {"heading", heading}, {"guide", guide}});
  Styles styles;
  Styles rule_styles;
  for (const Survey& one : surveys) {
    for (const std::string& algorithm : one.algorithms) styles.of(algorithm);
    const std::size_t number = page["machines"].size() + 1;
    const std::string hardware = hardware_text(one.machine);
    View machine = machine_view(one);
    machine.update({{"number", number},
                    {"hardware", hardware},
                    {"settings", one.labels.shared()},
                    {"has_results", !one.cases.empty()},
                    {"has_other_rules", has_other_rules(one)},
                    {"winners", winners_view(one)},
                    {"cautions", cautions_of(one)},
                    {"matrix", matrix_view(one)}});
    machine["has_winners"] = !machine["winners"].empty();
    machine["has_notes"] = machine["matrix"].contains("notes");
    page["machines"].push_back(std::move(machine));

    auto charts = charts_of(one, styles, rule_styles);
    for (View& section : page["sections"]) {
      const std::string id = section["id"];
      View group = group_of(charts[id], fmt::format("{}-{}", id, number));
      if (id == "rules") {
        for (const TradeOff& trade_off : trade_offs(one))
          group["trade_offs"].push_back(trade_off_view(trade_off));
      }
      if (group.is_null()) continue;
      group["hardware"] = hardware;
      if (id == "speed-up") group["baselines"] = baselines_text(featured_cases(one));
      section["groups"].push_back(std::move(group));
    }
  }
  std::erase_if(page["sections"].get_ref<View::array_t&>(),
                [](const View& section) { return !section.contains("groups"); });
  return page;
}

std::string url_encoded(const std::string& name) {
  std::string encoded;
  for (const unsigned char letter : name) {
    const bool is_plain =
        std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
    encoded += fmt::format(fmt::runtime(is_plain ? "{:c}" : "%{:02X}"), letter);
  }
  return encoded;
}

}  // namespace

std::string to_html(std::span<const Report> runs) { return render("page.html", page_view(runs)); }

MarkdownPage to_markdown(std::span<const Report> runs, const std::string& chart_folder) {
  View view = page_view(runs);
  view["folder"] = url_encoded(chart_folder);
  MarkdownPage page{render("page.md", view), {}};
  for (const View& section : view["sections"]) {
    for (const View& group : section.value("groups", View())) {
      for (const char* list : {"charts", "folded"}) {
        for (View chart : group.value(list, View())) {
          chart["is_file"] = true;
          page.charts[chart["file"]] = render("chart.svg", chart);
        }
      }
    }
  }
  return page;
}

}  // namespace nms::reports
