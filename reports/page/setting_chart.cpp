#include "reports/page/setting_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reports/page/axis.hpp"
#include "reports/page/canvas.hpp"

namespace nms::reports {
namespace {

class SettingChart {
 public:
  explicit SettingChart(const SettingSweep& sweep)
      : sweep_(sweep), canvas_("AP by setting: " + sweep.label), ap_(ap_axis(sweep)) {
    for (const Setting& setting : sweep.settings) add(setting);
    place_panels();
  }

  View draw() && {
    for (const double tick : ap_.ticks)
      canvas_.text({kLeft - 7, ap_.pixel(tick)}, fmt::format("{:g}", tick), "faint end");
    for (const auto& [parameter, panel] : panels_) draw_panel(parameter, panel);

    // Only the best lines get a style and a name. They are drawn last, on top of the others.
    std::ranges::stable_sort(lines_, std::greater(), &Line::best_ap);
    const std::size_t named = std::min(lines_.size(), kMostNamed);
    std::vector<std::string> names(named);
    for (std::size_t i = 0; i < named; ++i) names[i] = lines_[i].name;
    const std::vector<Style> styles = Styles().distinct(names);
    for (std::size_t i = lines_.size(); i-- > 0;)
      draw_line(lines_[i], i < named ? styles[i] : Style{"#88888855", circle(1.5)});

    Point key{Canvas::kMargin + 11, kFloor + 56};
    for (std::size_t i = 0; i < named; ++i, key.y += kKeyHeight) {
      canvas_.marker(key, styles[i], "solid");
      canvas_.text({key.x + 15, key.y}, names[i], "", kRight - key.x - 15);
    }
    if (lines_.size() > named) {
      canvas_.text({key.x + 15, key.y}, fmt::format("{} more, in pale grey", lines_.size() - named),
                   "faint");
      key.y += kKeyHeight;
    }
    return canvas_.finish(key.y, sweep_.verdict());
  }

 private:
  using Setting = SettingSweep::Setting;

  static constexpr double kLeft = 62;
  static constexpr double kRight = Canvas::kWidth - Canvas::kMargin;
  static constexpr double kFloor = Canvas::kTop + 220;
  static constexpr double kKeyHeight = 17;
  static constexpr std::size_t kMostNamed = 8;
  static constexpr const char* kInkOutline = "frame median";  // It shows on a dark page too.

  // Its values stand at equal steps, which suits 0.3, 0.5, 0.7 as well as 0, 0.001, 0.1.
  struct Panel {
    std::set<double> values{};
    double left = 0;
    double width = 0;

    double step() const { return width / static_cast<double>(values.size()); }
    double pixel(double value) const {
      const auto place = std::distance(values.begin(), values.find(value));
      return left + step() * (static_cast<double>(place) + 0.5);
    }
  };

  struct Line {
    std::string name;
    std::string parameter;  // Empty for a rule with one setting.
    std::vector<const Setting*> settings{};
    double best_ap = 0;
  };

  static std::string circle(double radius) {
    return fmt::format("M-{0} 0a{0} {0} 0 1 0 {1} 0a{0} {0} 0 1 0-{1} 0z", radius, 2 * radius);
  }

  static double value_in(const Setting& setting, const std::string& parameter) {
    return parameter.empty() ? 0 : setting.values.at(parameter);
  }

  static Axis ap_axis(const SettingSweep& sweep) {
    constexpr double kLeastSpan = 0.004;  // A closer view would make noise look like news.
    const auto ap_of = [](const Setting& setting) { return setting.quality.ap; };
    const double most = ap_of(std::ranges::max(sweep.settings, {}, ap_of));
    const double least = ap_of(std::ranges::min(sweep.settings, {}, ap_of));
    return Axis::linear(std::max(std::min(least, most - kLeastSpan), 0.0),
                        std::max(most, kLeastSpan), kFloor, Canvas::kTop + 8);
  }

  void add(const Setting& setting) {
    std::string parameter;
    std::size_t most = 1;
    for (const auto& value : setting.values) {
      const std::size_t count = sweep_.values_of(setting.rule, value.first).size();
      if (count <= most) continue;
      most = count;
      parameter = value.first;
    }
    panels_[parameter].values.insert(value_in(setting, parameter));
    const std::string name = sweep_.name_of(setting, parameter);
    auto line = std::ranges::find_if(
        lines_, [&](const Line& one) { return one.name == name && one.parameter == parameter; });
    if (line == lines_.end()) line = lines_.insert(line, {name, parameter});
    line->settings.push_back(&setting);
    line->best_ap = std::max(line->best_ap, setting.quality.ap);
  }

  void place_panels() {
    constexpr double kGap = 10;
    const auto share_of = [](const Panel& panel) {
      return std::clamp(static_cast<double>(panel.values.size()), 2.0, 6.0);
    };
    double shares = 0;
    for (const auto& entry : panels_) shares += share_of(entry.second);
    double left = kLeft;
    for (auto& [parameter, panel] : panels_) {
      panel.left = left;
      panel.width = (kRight - kLeft + kGap) * share_of(panel) / shares - kGap;
      left += panel.width + kGap;
    }
  }

  void draw_panel(const std::string& parameter, const Panel& panel) {
    const double right = panel.left + panel.width;
    for (const double tick : ap_.ticks)
      canvas_.line({{panel.left, ap_.pixel(tick)}, {right, ap_.pixel(tick)}}, "grid");
    canvas_.line({{panel.left, Canvas::kTop}, {panel.left, kFloor}, {right, kFloor}}, "frame");
    canvas_.text({(panel.left + right) / 2, kFloor + 32}, parameter.empty() ? "fixed" : parameter,
                 "faint middle");
    if (parameter.empty()) return;
    double free_from = panel.left - 5;
    for (const double value : panel.values) {
      const std::string text = fmt::format("{:g}", value);
      const double half = Canvas::kLetterWidth * static_cast<double>(text.size()) / 2;
      const double x = panel.pixel(value);
      if (x - half < free_from || x + half > right + 5) continue;
      canvas_.text({x, kFloor + 14}, text, "faint middle");
      free_from = x + half + 2;
    }
  }

  void draw_line(const Line& line, const Style& style) {
    std::vector<Point> points;
    points.reserve(line.settings.size());
    for (const Setting* setting : line.settings) {
      points.push_back({panels_.at(line.parameter).pixel(value_in(*setting, line.parameter)),
                        ap_.pixel(setting->quality.ap)});
    }
    canvas_.line(points, "curve", style.colour);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Setting& setting = *line.settings[i];
      const std::string tip =
          fmt::format("{}: AP {:.4f}", sweep_.name_of(setting), setting.quality.ap);
      canvas_.marker(points[i], style, "solid", tip);
      if (setting.is_best) canvas_.marker(points[i], {"", circle(8)}, kInkOutline, "Best: " + tip);
    }
  }

  const SettingSweep& sweep_;
  Canvas canvas_;
  Axis ap_;
  std::map<std::string, Panel> panels_;  // By parameter.
  std::vector<Line> lines_;
};

}  // namespace

View setting_chart(const SettingSweep& sweep) { return SettingChart(sweep).draw(); }

}  // namespace nms::reports
