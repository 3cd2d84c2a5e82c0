// A line for each series. The axes are logarithmic, unless x counts steps or y has a linear span.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/page/axis.hpp"
#include "reports/page/canvas.hpp"

namespace nms::reports {

struct LineChart {
  struct Dot {
    Point value;
    bool is_solid;
    std::string tip;
  };

  struct Series {
    std::string name;
    bool on_gpu = false;
    bool is_peer = false;
    std::vector<Dot> dots{};
  };

  struct Guide {
    double value;
    std::string label;
  };

  // At least one series must have a dot. With more series than there are styles, it returns an
  // array of charts on the same axes.
  View draw(Styles& styles) const;

  std::string title{};
  std::string caption{};
  std::string x_label{};
  std::vector<std::string>
      steps{};  // Names of x = 1, 2, and so on. With them, y is a change in percent.
  std::string (*x_tick)(double) = count_tick;
  std::string (*y_tick)(double) = time_tick;
  std::optional<double> least_linear_span{};  // Of y, which may then be 0.
  std::optional<Guide> level{};               // Across, at a value of y.
  std::optional<Guide> axis_aligned{};        // At a value of x.
  std::vector<Series> series{};
  std::vector<Point> frontier{};  // From the left. With it, each series is one dot.
};

}  // namespace nms::reports
