#include "datasets/images/overlay.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "datasets/images/codecs.hpp"

namespace nms::datasets {
namespace {

using namespace std::string_view_literals;

// A PNG chunk (length, type, text, CRC) that tells an overlay from a photograph, which a later
// overlay must not replace. libpng's simplified writer cannot add one.
constexpr std::string_view kSoftwareChunk = "\0\0\0\x12tEXtSoftware\0nms-bench\x3E\x22\xB4\x3C"sv;
constexpr std::size_t kPngHeaderBytes = 33;  // The signature and the IHDR chunk.

}  // namespace

std::string overlay_png(const Image& image, std::span<const Edge<double>> edges) {
  constexpr std::array<std::uint8_t, 3> kRed = {255, 32, 32};
  const int zoom = std::clamp(2048 / std::max(image.width, image.height), 1, 8);
  const Grid canvas{zoom * image.width, zoom * image.height};
  std::vector<std::uint8_t> rgb(kRed.size() * canvas.samples());
  const auto pixel = [&](int x, int y) { return &rgb[kRed.size() * canvas.index_of(x, y)]; };
  for (int y = 0; y < canvas.height; ++y) {
    for (int x = 0; x < canvas.width; ++x) {
      std::fill_n(pixel(x, y), kRed.size(), std::lround(image.row(y / zoom)[x / zoom]));
    }
  }

  // A whole position is the middle of a pixel.
  const int dot = (zoom + 2) / 3;
  const auto corner_of = [&](double position) {
    return static_cast<int>(std::lround((position + 0.5) * zoom - dot / 2.0));
  };
  for (const Edge<double>& edge : edges) {
    const int left = corner_of(edge.x);
    const int top = corner_of(edge.y);
    for (int y = std::max(top, 0); y < std::min(top + dot, canvas.height); ++y) {
      for (int x = std::max(left, 0); x < std::min(left + dot, canvas.width); ++x) {
        std::copy(kRed.begin(), kRed.end(), pixel(x, y));
      }
    }
  }
  return to_png(rgb, canvas.width, canvas.height).insert(kPngHeaderBytes, kSoftwareChunk);
}

}  // namespace nms::datasets
