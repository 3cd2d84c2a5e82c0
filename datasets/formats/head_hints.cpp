#include "datasets/formats/head_hints.hpp"

#include <fmt/format.h>

#include "datasets/columns/table.hpp"

namespace nms::datasets {

HeadHints::HeadHints(const NpyReader& array)
    : rows_(array.shape().end()[-2]),
      columns_(array.shape().back()),
      fits_channels_first_(rows_ > 4),
      fits_channels_last_(columns_ > 4) {}

void HeadHints::see(std::size_t index, double value) {
  const bool is_below_box = index / columns_ % rows_ >= 4;
  has_values_below_box_ |= is_below_box && value != 0;
  if (!is_no_score(value)) return;
  fits_channels_first_ &= !is_below_box;
  fits_channels_last_ &= index % columns_ < 4;
}

std::string HeadHints::advice() const {
  Cells choices;
  if (fits_channels_first_ && has_values_below_box_) {
    choices.push_back(fmt::format("--head yolov8 for [B,4+C,A] with C = {}", rows_ - 4));
  }
  if (fits_channels_last_) {
    choices.push_back(
        fmt::format("--head yolov8-transposed for [B,A,4+C] with C = {}", columns_ - 4));
  }
  if (fits_channels_last_ && columns_ > 5) {
    choices.push_back(fmt::format("--head yolov5 for [B,A,5+C] with C = {}", columns_ - 5));
  }
  if (choices.empty()) {
    return "; no --head fits as it is, since a raw head's class scores lie from 0 to 1; with masks "
           "or "
           "keypoints after them, give its layout and --num-classes; with an angle, --head "
           "yolov8-obb; "
           "for corners, a score and a class, --head nms-free";
  }
  return fmt::format("; for a raw head give {}", fmt::join(choices, ", or "));
}

}  // namespace nms::datasets
