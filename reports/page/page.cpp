#include "reports/page/page.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <set>

#include "reports/join.hpp"
#include "reports/page/bars.hpp"
#include "reports/page/curves.hpp"
#include "reports/page/frontier.hpp"
#include "reports/page/lead.hpp"
#include "reports/page/setting_chart.hpp"
#include "reports/page/tables.hpp"
#include "reports/rules.hpp"

namespace nms::reports {
namespace {

// For each section and machine.
constexpr std::size_t kMaxCharts = 32;
constexpr std::size_t kUnfoldedCharts = 6;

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
  // So that other rules cannot crowd out greedy's charts.
  std::stable_partition(cases.begin(), cases.end(),
                        [](const Case* one) { return has_standard_rule(one->task); });
  return cases;
}

// By the id of their section.
std::map<std::string, std::vector<View>> charts_of(const Survey& survey, Styles& styles) {
  std::map<std::string, std::vector<View>> charts;
  const auto add = [&](const char* section, View chart) {
    if (!chart.is_null()) charts[section].push_back(std::move(chart));
  };
  for (const SettingSweep& sweep : setting_sweeps(survey)) add("setting", setting_chart(sweep));
  for (const TradeOff& trade_off : trade_offs(survey)) add("rules", frontier_chart(trade_off));
  for (const Family& family : growth_families(survey)) {
    add("growth", growth_chart(survey, family, styles));
    add("memory", memory_growth_chart(survey, family, styles));
  }
  for (const Family& family : overlap_families(survey)) {
    add("overlap", overlap_chart(survey, family, styles));
  }
  for (const Case* one : featured_cases(survey)) {
    add("speed-up", speed_up_chart(*one, styles));
    add("spread", spread_chart(*one, styles));
    add("memory", memory_chart(*one, styles));
    add("trend", trend_chart(survey, *one, styles));
  }
  return charts;
}

struct Section {
  const char* id;
  const char* heading;
  const char* guide;
  const char* if_empty;  // Without this text, an empty section is left out.
};

constexpr std::array<Section, 8> kSections = {{
    {"setting", "Choosing a setting",
     "AP against the threshold and the rules' parameters. A ring marks the best. The values that "
     "were tried stand at equal steps.",
     ""},
    {"rules", "Rules",
     "Each rule's fastest method, and the rows that it adds to greedy's answer or loses from it. "
     "The line is the frontier: a hollow marker is a rule that another beats on one axis and at "
     "least equals on the other.",
     ""},
    {"speed-up", "Speed-up",
     "How many times as fast each method is, on a logarithmic scale. A hollow bar is a peer whose "
     "answer differs.",
     "This needs two methods timed on one data set."},
    {"growth", "Growth",
     "Both axes are logarithmic. Lines are solid for GPU methods, dashed for CPU methods and "
     "dotted for peers. No GPU method can beat an empty launch.",
     "This needs a generator at several sizes, as with --sizes 100,10k,1M."},
    {"overlap", "Overlap density",
     "The more the boxes overlap, the fewer are kept: 1 on the x axis means that none is "
     "suppressed.",
     "This needs several thresholds, as with --iou 0.3,0.5,0.7, or several data sets of one size."},
    {"spread", "Spread of the samples",
     "Around each method's own median. A box holds the middle half of the n samples, and its line "
     "the middle 90%.",
     "Nothing was timed."},
    {"memory", "Memory",
     "Scratch memory on the host and the GPU together. That of peers is unknown.",
     "No result gives its workspace."},
    {"trend", "Trend",
     "Each run's median against the first run's on the same machine. Higher is slower.",
     "This needs several runs of the same methods and data on one machine."},
}};

View group_of(std::vector<View> charts, const std::string& file_stem) {
  View group;
  for (std::size_t i = 0; i < std::min(charts.size(), kMaxCharts); ++i) {
    charts[i]["file"] = fmt::format("{}-{}.svg", file_stem, i + 1);
    group[i < kUnfoldedCharts ? "charts" : "folded"].push_back(std::move(charts[i]));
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
  for (const auto& [id, heading, guide, if_empty] : kSections) {
    page["sections"].push_back(
        {{"id", id}, {"heading", heading}, {"guide", guide}, {"if_empty", if_empty}});
  }
  Styles styles;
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

    auto charts = charts_of(one, styles);
    for (View& section : page["sections"]) {
      const std::string id = section["id"];
      View group = group_of(std::move(charts[id]), fmt::format("{}-{}", id, number));
      if (id == "rules") {
        for (const TradeOff& trade_off : trade_offs(one))
          group["trade_offs"].push_back(trade_off_view(trade_off));
      }
      if (group.is_null()) continue;
      group["hardware"] = hardware;
      section["groups"].push_back(std::move(group));
      section["has_charts"] = true;
    }
  }
  std::erase_if(page["sections"].get_ref<View::array_t&>(), [](const View& section) {
    return !section.contains("groups") && section["if_empty"].get<std::string>().empty();
  });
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
