#include "datasets/formats/csv_writer.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "datasets/formats/file_bytes.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

template <class T>
std::string number_text(T value) {
  std::string text = fmt::to_string(value);
  // Most tools parse a double first, and rounding twice changes 7.038531e-26.
  if (static_cast<T>(std::strtod(text.c_str(), nullptr)) != value) {
    return fmt::format("{:.9g}", value);
  }
  // A column that is read as integers loses the sign of -0.
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

}  // namespace

template <class T>
std::string to_csv(const BoxSet<T>& set) {
  std::string text = set.angles.empty() ? "x1,y1,x2,y2,score" : "cx,cy,w,h,angle,score";
  if (!set.classes.empty()) text += ",class";
  if (!set.images.empty()) text += ",image";
  text += '\n';
  for (std::int32_t row = 0; row < set.size(); ++row) {
    const auto& [x1, y1, x2, y2] = set.boxes[row];
    for (const T corner : {x1, y1, x2, y2}) text += number_text(corner) + ',';
    if (!set.angles.empty()) text += number_text(set.angles[row]) + ',';
    text += number_text(set.scores[row]);
    if (!set.classes.empty()) text += fmt::format(",{}", set.classes[row]);
    if (!set.images.empty()) text += fmt::format(",{}", set.images[row]);
    text += '\n';
    if (text.size() > kLargestFileGiB << 30) {
      refuse("as CSV the set is larger than the limit of {} GiB; write an .npz", kLargestFileGiB);
    }
  }
  return text;
}

template std::string to_csv(const BoxSet<float>&);
template std::string to_csv(const BoxSet<double>&);

}  // namespace nms::datasets
