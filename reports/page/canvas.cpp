#include "reports/page/canvas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "reports/text.hpp"

namespace nms::reports {
namespace {

// Okabe and Ito's colours, with grey for their black and violet for the yellow that fades on white.
constexpr std::array<const char*, Styles::kCount> kColours = {
    "#888888", "#0072b2", "#d55e00", "#56b4e9", "#cc79a7", "#009e73", "#e69f00", "#8a63d2"};

constexpr std::array<const char*, Styles::kCount> kMarkers = {
    "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z",
    "M-3.2-3.2h6.4v6.4h-6.4z",
    "M0-4.4l4 7.2h-8z",
    "M0-4.8l3.6 4.8-3.6 4.8-3.6-4.8z",
    "M0 4.4l4-7.2h-8z",
    "M-1-4.6h2v3.6h3.6v2h-3.6v3.6h-2v-3.6h-3.6v-2h3.6z",
    "M-3.6-4h7.2l-7.2 8h7.2z",
    "M0-5l1.2 3.4h3.6l-2.9 2.2 1 3.4-2.9-2-2.9 2 1-3.4-2.9-2.2h3.6z"};

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

// From the middle, since paths differ at their ends. It cuts between UTF-8 characters.
std::string shortened(const std::string& text, double room) {
  if (Canvas::width_of(text) <= room) return text;
  const double half = (room - Canvas::width_of("…")) / 2;
  std::size_t head = 0;
  std::size_t tail = text.size();
  for (std::size_t i = 1; Canvas::width_of(text.substr(0, i)) <= half; ++i) {
    if (starts_character(text[i])) head = i;
  }
  for (std::size_t i = text.size() - 1; Canvas::width_of(text.substr(i)) <= half; --i) {
    if (starts_character(text[i])) tail = i;
  }
  return text.substr(0, head) + "…" + text.substr(tail);
}

}  // namespace

std::size_t Styles::number_of(const std::string& name) {
  return numbers_.try_emplace(name, numbers_.size()).first->second % kCount;
}

Style Styles::of(const std::string& name) {
  const std::size_t number = number_of(name);
  return {kColours.at(number), kMarkers.at(number)};
}

std::vector<Style> Styles::distinct(const std::vector<std::string>& names) {
  std::vector<Style> styles;
  std::array<bool, kCount> is_taken{};
  for (const std::string& name : names) {
    std::size_t number = number_of(name);
    if (is_taken.at(number))
      number = std::find(is_taken.begin(), is_taken.end(), false) - is_taken.begin();
    is_taken.at(number) = true;
    styles.push_back({kColours.at(number), kMarkers.at(number)});
  }
  return styles;
}

double Canvas::width_of(const std::string& words) {
  constexpr std::string_view kNarrow = " !'(),-./:;I[]fijlrt|";
  constexpr std::string_view kWide = "%@MWmw";
  double width = 0;
  for (const char letter : words) {
    if (!starts_character(letter)) continue;
    if (kNarrow.find(letter) != std::string_view::npos) {
      width += 4;
    } else if (kWide.find(letter) != std::string_view::npos ||
               static_cast<unsigned char>(letter) >= 0x80) {
      width += 12;
    } else {
      width += letter >= 'A' && letter <= 'Z' ? 9.4 : kLetterWidth;
    }
  }
  return width;
}

Canvas::Canvas(std::string title) : title_(std::move(title)) {
  constexpr double kBoldWidening = 1.18;
  text({kMargin, 18}, title_, "heading", (kWidth - 2 * kMargin) / kBoldWidening);
}

void Canvas::line(const std::vector<Point>& points, const char* kind, const std::string& colour) {
  std::string path;
  for (const auto& [x, y] : points) {
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', x, y);
  }
  shapes_.push_back({{"path", path}, {"kind", kind}, {"colour", colour}});
}

void Canvas::uprights(const std::vector<Point>& tops, double length, const char* kind) {
  std::string path;
  for (const auto& [x, y] : tops) path += fmt::format("M{:.1f} {:g}v{:g}", x, y, length);
  shapes_.push_back({{"path", path}, {"kind", kind}});
}

void Canvas::box(Point corner, Point opposite, const char* kind, const std::string& colour,
                 const std::string& tip) {
  const std::string path = fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z", corner.x,
                                       corner.y, opposite.x, opposite.y);
  shapes_.push_back({{"path", path}, {"kind", kind}, {"colour", colour}, {"tip", tip}});
}

void Canvas::marker(Point at, const Style& style, const char* kind, const std::string& tip) {
  shapes_.push_back({{"path", style.marker},
                     {"kind", kind},
                     {"colour", style.colour},
                     {"tip", tip},
                     {"x", at.x},
                     {"y", at.y}});
}

void Canvas::text(Point at, const std::string& words, const char* kind, double room) {
  constexpr double kToBaseline = 4;
  const std::string whole = printable(words);
  const std::string shown = shortened(whole, room);
  shapes_.push_back({{"words", shown},
                     {"kind", kind},
                     {"tip", shown != whole ? whole : ""},
                     {"x", at.x},
                     {"y", at.y + kToBaseline}});
}

View Canvas::finish(double height, const std::string& caption) {
  return {{"title", title_},
          {"caption", caption},
          {"width", kWidth},
          {"height", height},
          {"shapes", std::move(shapes_)}};
}

}  // namespace nms::reports
