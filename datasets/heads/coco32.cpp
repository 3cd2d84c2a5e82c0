#include "datasets/heads/coco32.hpp"

#include "datasets/formats/npz.hpp"
#include "datasets/recorded/recorded.hpp"

namespace nms::datasets {

void expand_coco32(std::int32_t first_image, std::int32_t images, HeadWriter& writer) {
  for (std::int32_t image = 0; image < images; ++image) {
    for (std::int32_t anchor = 0; anchor < kCoco32.anchors; ++anchor)
      writer.set_anchor({image, anchor}, {8, 8, 8, 8}, 0);
  }
  const auto arrays = read_npz_numbers(recorded_head());
  const std::vector<float>& boxes = arrays.at("box");
  const std::vector<float>& objectness = arrays.at("objectness");
  const auto whole = [&](const char* name, std::size_t index) {
    return static_cast<std::int32_t>(arrays.at(name)[index]);
  };
  const auto place_of = [&](std::size_t row) -> std::optional<HeadWriter::Place> {
    const std::int32_t image = whole("image", row) - first_image;
    if (image < 0 || image >= images) return std::nullopt;
    return HeadWriter::Place{image, whole("anchor", row)};
  };
  for (std::size_t row = 0; row < objectness.size(); ++row) {
    const float* const box = &boxes[4 * row];
    if (const auto place = place_of(row))
      writer.set_anchor(*place, {box[0], box[1], box[2], box[3]}, objectness[row]);
  }
  const std::vector<float>& probabilities = arrays.at("probability");
  for (std::size_t entry = 0; entry < probabilities.size(); ++entry) {
    const std::size_t row = whole("row", entry);
    if (const auto place = place_of(row))
      writer.set_class(*place, whole("label", entry), probabilities[entry], objectness[row]);
  }
}

}  // namespace nms::datasets
