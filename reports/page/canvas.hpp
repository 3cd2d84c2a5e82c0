// The shapes of one chart, as templates/chart.svg draws them and templates/chart.css styles them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/render.hpp"

namespace nms::reports {

struct Point {
  double x = 0;
  double y = 0;
};

// How a series is drawn. The marker alone tells it from the others in its chart.
struct Style {
  std::string colour;
  std::string marker;  // A path around the origin.
};

// A name has one style on the whole page, except in a chart where another name has taken it.
class Styles {
 public:
  static constexpr std::size_t kCount = 8;

  Style of(const std::string& name);

  // A different style for each name. There may be at most kCount of them.
  std::vector<Style> distinct(const std::vector<std::string>& names);

 private:
  std::size_t number_of(const std::string& name);

  // These three look the same in every report.
  std::map<std::string, std::size_t> numbers_ = {
      {"cpu-reference", 0}, {"cpu-tuned", 1}, {"cuda-tuned", 2}};
};

// Shapes lie in the order in which they are added. A `kind` is a list of CSS classes.
class Canvas {
 public:
  static constexpr double kWidth = 440;
  static constexpr double kMargin = 12;
  static constexpr double kTop = 40;  // Below the title.
  static constexpr double kLetterWidth = 6.8;

  explicit Canvas(std::string title);

  // An estimate that errs on the wide side.
  static double width_of(const std::string& words);

  void line(const std::vector<Point>& points, const char* kind, const std::string& colour = "");
  void uprights(const std::vector<Point>& tops, double length, const char* kind);
  void box(Point corner, Point opposite, const char* kind, const std::string& colour,
           const std::string& tip);
  void marker(Point at, const Style& style, const char* kind, const std::string& tip = "");

  // The point is at the height of the text's middle. Text wider than `room` is shortened.
  void text(Point at, const std::string& words, const char* kind, double room = kWidth);

  View finish(double height, const std::string& caption = "");

 private:
  std::string title_;
  View shapes_ = View::array();
};

}  // namespace nms::reports
