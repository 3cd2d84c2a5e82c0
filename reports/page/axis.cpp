#include "reports/page/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace nms::reports {
namespace {

constexpr double kSlack = 1e-9;  // For values that are round but for rounding.
constexpr int kMaxTicks = 7;

// The nth of 1, 2, 5, 10, 20, and so on both ways.
double round_value(int n) {
  const int decade = static_cast<int>(std::floor(n / 3.0));
  const int step = n - 3 * decade;
  return std::pow(10.0, decade) * (step == 2 ? 5 : step + 1);
}

int first_round_from(double value) {
  int n = 3 * static_cast<int>(std::floor(std::log10(value)));
  while (round_value(n) < value * (1 - kSlack)) ++n;
  return n;
}

std::string in_thousands(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 1000 * (1 - kSlack) && unit + 1 != units.end(); ++unit) value /= 1000;
  return fmt::format("{:g}{}", value, *unit);
}

}  // namespace

Axis Axis::linear(double least, double most, double from_pixel, double to_pixel) {
  if (most <= least) most = least + 1;
  const double step = round_value(first_round_from((most - least) / 4));
  const double first = std::floor(least / step + kSlack);
  const double last = std::ceil(most / step - kSlack);
  Axis axis{false, first * step, last * step, from_pixel, to_pixel};
  for (int i = 0; first + i <= last; ++i) axis.ticks.push_back((first + i) * step);
  return axis;
}

Axis Axis::logarithmic(double least, double most, double from_pixel, double to_pixel) {
  const int first = first_round_from(least * (1 + 3 * kSlack)) - 1;
  const int last = std::max(first_round_from(most), first + 1);
  Axis axis{true, round_value(first), round_value(last), from_pixel, to_pixel};
  const int stride = last - first < kMaxTicks ? 1 : 3 * ((last - first) / 3 / kMaxTicks + 1);
  for (int n = first; n <= last; ++n) {
    if (n % stride == 0) axis.ticks.push_back(round_value(n));
  }
  return axis;
}

double Axis::pixel(double value) const {
  return std::lerp(
      from, to,
      is_logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low));
}

std::string count_tick(double count) { return in_thousands(count, {"", "k", "M", "G"}); }

std::string percent_tick(double change) {
  return fmt::format("{}{:g}%", change > 0 ? "+" : "", change + 0.0);
}

std::string time_tick(double microseconds) {
  return in_thousands(microseconds, {" us", " ms", " s"});
}

std::string bytes_tick(double bytes) {
  return in_thousands(bytes, {" B", " kB", " MB", " GB", " TB"});
}

}  // namespace nms::reports
