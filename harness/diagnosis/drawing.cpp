// Draws the boxes of a difference to scale, with y pointing down as in an image.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "harness/diagnosis/difference.hpp"
#include "reports/page/canvas.hpp"

namespace nms::harness {
namespace {

using reports::Canvas;

constexpr double kLineHeight = 17;
constexpr double kTallest = 280;
constexpr double kRoom = Canvas::kWidth - 2 * Canvas::kMargin;

// Dash patterns keep identical boxes distinguishable, and work without colour.
struct Stroke {
  const char* kind;
  const char* colour;
};
constexpr std::array<Stroke, 3> kStrokes = {
    {{"curve", "#d55e00"}, {"curve dashed", "#0072b2"}, {"curve dotted", "#888888"}}};

// This function and the next return the y at which the next part starts.
double write_paragraph(Canvas& canvas, double y, const std::string& text) {
  std::istringstream words(text);
  std::vector<std::string> lines;
  for (std::string word; words >> word;) {
    if (lines.empty() || lines.back().size() + word.size() >= kRoom / Canvas::kLetterWidth - 1) {
      lines.push_back(word);
    } else {
      lines.back() += " " + word;
    }
  }
  for (const std::string& line : lines) {
    canvas.text({Canvas::kMargin, y}, line, "");
    y += kLineHeight;
  }
  return y;
}

double draw_boxes(Canvas& canvas, double top, const std::vector<Box<double>>& boxes) {
  Box<double> all = boxes[0];
  for (const auto& [x1, y1, x2, y2] : boxes) {
    all = {std::min(all.x1, x1), std::min(all.y1, y1), std::max(all.x2, x2), std::max(all.y2, y2)};
  }
  const double scale = std::min(kRoom / (all.x2 - all.x1), kTallest / (all.y2 - all.y1));
  if (!std::isnormal(scale)) return top;
  const double left = (Canvas::kWidth - (all.x2 - all.x1) * scale) / 2;
  const auto place = [&](double x, double y) {
    return reports::Point{left + (x - all.x1) * scale, top + (y - all.y1) * scale};
  };
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const auto& [x1, y1, x2, y2] = boxes[i];
    canvas.box(place(x1, y1), place(x2, y2), kStrokes.at(i).kind, kStrokes.at(i).colour, "");
  }
  return place(all.x2, all.y2).y + kLineHeight;
}

}  // namespace

std::string svg_of(const Difference& difference, const TestCase& test_case) {
  constexpr double kKeyWidth = 24;
  Canvas canvas(difference.involved.empty() ? "The answer" : "The first difference");
  double y = write_paragraph(canvas, Canvas::kTop, difference.what);
  y = write_paragraph(canvas, y, difference.overlap);
  std::vector<Box<double>> boxes;
  for (const Difference::InvolvedBox& box : difference.involved) {
    const auto& [x1, y1, x2, y2] = test_case.set.boxes[box.row];
    if (std::isfinite(x1 + y1 + x2 + y2))
      boxes.push_back(with_ordered_corners<double>({x1, y1, x2, y2}));
  }
  if (!boxes.empty()) y = draw_boxes(canvas, y, boxes);
  for (std::size_t i = 0; i < difference.involved.size(); ++i, y += kLineHeight) {
    const auto& [row, role] = difference.involved[i];
    const auto& [kind, colour] = kStrokes.at(i);
    canvas.line({{Canvas::kMargin, y}, {Canvas::kMargin + kKeyWidth, y}}, kind, colour);
    canvas.text({2 * Canvas::kMargin + kKeyWidth, y},
                fmt::format("Row {}, score {}: {}", row,
                            number_text(test_case.set.scores[row], test_case.type), role),
                "");
  }
  reports::View view = canvas.finish(std::ceil(y));
  view["is_file"] = true;
  return reports::render("chart.svg", view);
}

}  // namespace nms::harness
