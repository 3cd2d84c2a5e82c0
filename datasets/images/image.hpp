#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace nms::datasets {

inline constexpr std::int32_t kLongestImageSide = 65'535;
inline constexpr std::int64_t kMaxPixels = std::int64_t{8192} * 8192;

// Grey, from 0 to 255, row after row.
struct Image {
  // A black one. Throws std::invalid_argument past the limits, before it allocates.
  Image(std::int64_t columns, std::int64_t rows);

  double* row(std::int32_t y) { return grey.data() + std::int64_t{y} * width; }
  const double* row(std::int32_t y) const { return grey.data() + std::int64_t{y} * width; }

  std::int32_t width;
  std::int32_t height;
  std::vector<double> grey;
};

// The first bytes of a file tell.
bool starts_as_image(std::string_view bytes);

// PNG, JPEG or PGM. Throws std::invalid_argument.
Image read_image(std::string_view bytes);

}  // namespace nms::datasets
