#include "reports/page/line_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "reports/page/split.hpp"
#include "reports/page/survey.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

constexpr double kPlotLeft = 62;
constexpr double kPlotRight = Canvas::kWidth - 24;
constexpr double kBottom = Canvas::kTop + 220;
constexpr double kLegendTop = kBottom + 56;
constexpr double kLegendRow = 17;
constexpr int kLegendColumns = 3;
constexpr double kLegendColumn = (Canvas::kWidth - 2 * Canvas::kMargin) / kLegendColumns;
constexpr double kKeyWidth = 27;

struct Plot {
  Axis x;
  Axis y;

  Point pixel(Point value) const { return {x.pixel(value.x), y.pixel(value.y)}; }
};

Plot plot_for(const LineChart& chart) {
  Point least{HUGE_VAL, chart.level ? chart.level->value : HUGE_VAL};
  Point most{0, chart.level ? chart.level->value : 0};
  for (const LineChart::Series& series : chart.series) {
    for (const LineChart::Dot& dot : series.dots) {
      least = {std::min(least.x, dot.value.x), std::min(least.y, dot.value.y)};
      most = {std::max(most.x, dot.value.x), std::max(most.y, dot.value.y)};
    }
  }
  if (chart.level) least.y = std::min(least.y, chart.level->value * 0.7);  // Room for its label.
  if (chart.steps.empty()) {
    const std::optional<double>& span = chart.least_linear_span;
    return {Axis::logarithmic(least.x, most.x, kPlotLeft, kPlotRight),
            span ? Axis::linear(std::max(std::min(least.y, most.y - *span), 0.0),
                                std::max(most.y, *span), kBottom, Canvas::kTop)
                 : Axis::logarithmic(least.y, most.y, kBottom, Canvas::kTop)};
  }

  constexpr double kLeastPercent = 5;  // A closer view would make noise look like news.
  constexpr int kMaxStepLabels = 4;
  const int count = std::ssize(chart.steps);
  Axis x{false, 0.5, count + 0.5, kPlotLeft, kPlotRight};
  for (int step = count; step > 0; step -= (count - 1) / kMaxStepLabels + 1)
    x.ticks.push_back(step);
  return {x, Axis::linear(std::min(least.y, -kLeastPercent), std::max(most.y, kLeastPercent),
                          kBottom, Canvas::kTop)};
}

void draw_grid(Canvas& canvas, const LineChart& chart, const Plot& plot) {
  for (const double tick : plot.y.ticks) {
    const double y = plot.y.pixel(tick);
    canvas.line({{kPlotLeft, y}, {kPlotRight, y}}, "grid");
    canvas.text({kPlotLeft - 7, y}, chart.y_tick(tick), "faint end");
  }
  for (const double tick : plot.x.ticks) {
    const double x = plot.x.pixel(tick);
    canvas.line({{x, Canvas::kTop}, {x, kBottom}}, "grid");
    canvas.text({x, kBottom + 14},
                chart.steps.empty() ? chart.x_tick(tick) : chart.steps.at(std::lround(tick) - 1),
                "faint middle", 80);
  }
  canvas.line({{kPlotLeft, Canvas::kTop}, {kPlotLeft, kBottom}, {kPlotRight, kBottom}}, "frame");
  canvas.text({(kPlotLeft + kPlotRight) / 2, kBottom + 32}, chart.x_label, "faint middle");
}

void draw_guides(Canvas& canvas, const LineChart& chart, const Plot& plot) {
  if (chart.level) {
    const double y = plot.y.pixel(chart.level->value);
    canvas.line({{kPlotLeft, y}, {kPlotRight, y}}, "guide");
    canvas.text({kPlotRight - 2, y + (y + 18 < kBottom ? 9 : -9)}, chart.level->label, "note end");
  }
  if (chart.axis_aligned) {
    const double x = plot.x.pixel(chart.axis_aligned->value);
    const bool leans_left = x > (kPlotLeft + kPlotRight) / 2;
    canvas.line({{x, Canvas::kTop}, {x, kBottom}}, "guide");
    canvas.text({x + (leans_left ? -5 : 5), Canvas::kTop + 9}, chart.axis_aligned->label,
                leans_left ? "note end" : "note");
  }
}

// In steps: the best y that each x can buy.
void draw_frontier(Canvas& canvas, const LineChart& chart, const Plot& plot) {
  if (chart.frontier.empty()) return;
  std::vector<Point> corners;
  for (const Point value : chart.frontier) {
    const Point at = plot.pixel(value);
    if (!corners.empty()) corners.push_back({at.x, corners.back().y});
    corners.push_back(at);
  }
  corners.push_back({kPlotRight, corners.back().y});
  canvas.line(corners, "curve", "#888888");
}

// The series that one chart names.
struct Panel {
  std::string part;  // Empty if it is the only one.
  std::vector<const LineChart::Series*> series;
};

// By device, and then in equal parts, until each series can have a marker of its own.
std::vector<Panel> panels_of(const LineChart& chart) {
  std::vector<const LineChart::Series*> all;
  for (const LineChart::Series& one : chart.series) {
    if (!one.dots.empty()) all.push_back(&one);
  }
  if (all.size() <= Styles::kCount) return {{"", all}};
  std::vector<Panel> panels;
  for (const bool on_gpu : {true, false}) {
    std::vector<const LineChart::Series*> own = all;
    std::erase_if(own, [&](const LineChart::Series* one) { return one->on_gpu != on_gpu; });
    const auto parts = split_evenly(own, Styles::kCount);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      std::vector<std::string> words;
      if (own.size() < all.size()) words.emplace_back(device_text(on_gpu));
      if (parts.size() > 1) words.push_back(fmt::format("{} of {}", i + 1, parts.size()));
      panels.push_back({fmt::format(" ({})", fmt::join(words, ", ")), parts[i]});
    }
  }
  return panels;
}

std::vector<Point> pixels_of(const LineChart::Series& series, const Plot& plot) {
  std::vector<Point> points;
  points.reserve(series.dots.size());
  for (const LineChart::Dot& dot : series.dots) points.push_back(plot.pixel(dot.value));
  return points;
}

// The other panels' series, so that a reader can compare across panels.
void draw_backdrop(Canvas& canvas, const LineChart& chart, const Plot& plot, const Panel& panel) {
  for (const LineChart::Series& one : chart.series) {
    if (one.dots.empty() || std::count(panel.series.begin(), panel.series.end(), &one) > 0)
      continue;
    std::vector<Point> points = pixels_of(one, plot);
    const bool is_dot = points.size() == 1;
    if (is_dot) points.push_back(points[0]);
    canvas.line(points, is_dot ? "backdrop dot" : "backdrop");
  }
}

// Returns where the name's key goes, and moves `next` past it. A long name spans several columns.
Point place_key(const std::string& name, Point& next) {
  const double columns = std::ceil((kKeyWidth + Canvas::width_of(printable(name))) / kLegendColumn);
  const double width = kLegendColumn * std::min<double>(columns, kLegendColumns);
  if (next.x + width > Canvas::kWidth) next = {Canvas::kMargin, next.y + kLegendRow};
  return std::exchange(next, {next.x + width, next.y});
}

View draw_panel(const LineChart& chart, const Plot& plot, const Panel& panel, Styles& styles) {
  Canvas canvas(chart.title + panel.part);
  draw_grid(canvas, chart, plot);
  draw_backdrop(canvas, chart, plot, panel);
  draw_frontier(canvas, chart, plot);
  std::vector<std::string> names;
  names.reserve(panel.series.size());
  for (const LineChart::Series* one : panel.series) names.push_back(one->name);
  const std::vector<Style> looks = styles.distinct(names);
  Point next{Canvas::kMargin, kLegendTop};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const LineChart::Series& one = *panel.series[i];
    const Style& style = looks[i];
    const char* const stroke = one.is_peer ? "curve dotted" : one.on_gpu ? "curve" : "curve dashed";
    if (chart.frontier.empty()) canvas.line(pixels_of(one, plot), stroke, style.colour);
    for (const LineChart::Dot& dot : one.dots) {
      canvas.marker(plot.pixel(dot.value), style, dot.is_solid ? "solid" : "hollow", dot.tip);
    }

    const Point key = place_key(one.name, next);
    if (chart.frontier.empty()) canvas.line({key, {key.x + 22, key.y}}, stroke, style.colour);
    canvas.marker({key.x + 11, key.y}, style, "solid");
    canvas.text({key.x + kKeyWidth, key.y}, one.name, "",
                kLegendColumns * kLegendColumn - kKeyWidth);
  }
  draw_guides(canvas, chart, plot);
  return canvas.finish(next.y + kLegendRow);
}

}  // namespace

View LineChart::draw(Styles& styles) const {
  const Plot plot = plot_for(*this);
  View charts;
  for (const Panel& panel : panels_of(*this))
    charts.push_back(draw_panel(*this, plot, panel, styles));
  charts[0]["caption"] = caption;
  return charts.size() == 1 ? charts[0] : charts;
}

}  // namespace nms::reports
