#include "reports/page/line_chart.hpp"

#include <algorithm>
#include <cmath>

namespace nms::reports {
namespace {

constexpr double kPlotLeft = 62;
constexpr double kPlotRight = Canvas::kWidth - 24;
constexpr double kBottom = Canvas::kTop + 220;
constexpr double kLegendTop = kBottom + 56;
constexpr double kLegendRow = 17;
constexpr double kLegendColumn = (Canvas::kWidth - 2 * Canvas::kMargin) / 3;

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

}  // namespace

View LineChart::draw(Styles& styles) const {
  const Plot plot = plot_for(*this);
  Canvas canvas(title);
  draw_grid(canvas, *this, plot);
  draw_frontier(canvas, *this, plot);
  int drawn = 0;
  double bottom = 0;
  for (const Series& one : series) {
    if (one.dots.empty()) continue;
    const Style style = styles.of(one.name);
    const char* const stroke = one.is_peer ? "curve dotted" : one.on_gpu ? "curve" : "curve dashed";
    std::vector<Point> points;
    points.reserve(one.dots.size());
    for (const Dot& dot : one.dots) points.push_back(plot.pixel(dot.value));
    if (frontier.empty()) canvas.line(points, stroke, style.colour);
    for (const Dot& dot : one.dots) {
      canvas.marker(plot.pixel(dot.value), style, dot.is_solid ? "solid" : "hollow", dot.tip);
    }

    const auto [row, column] = std::div(drawn++, 3);
    const Point key{Canvas::kMargin + column * kLegendColumn, kLegendTop + row * kLegendRow};
    if (frontier.empty()) canvas.line({key, {key.x + 22, key.y}}, stroke, style.colour);
    canvas.marker({key.x + 11, key.y}, style, "solid");
    canvas.text({key.x + 26, key.y}, one.name, "", kLegendColumn - 26);
    bottom = key.y + kLegendRow;
  }
  draw_guides(canvas, *this, plot);
  return canvas.finish(bottom, caption);
}

}  // namespace nms::reports
