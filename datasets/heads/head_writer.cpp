#include "datasets/heads/head_writer.hpp"

#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

HeadShape shape_for(const HeadSizes& sizes, Layout layout,
                    std::optional<std::int32_t> num_classes) {
  const std::int64_t images = sizes.images;
  const std::int64_t anchors = sizes.anchors;
  const std::int64_t classes = sizes.classes;
  const std::int64_t channels = 4 + classes + sizes.extras;
  if (has_two_arrays(layout) && sizes.extras > 0)
    refuse("the {} layout has no place for extra channels", name_of(layout));
  const auto arrays = [&]() -> decltype(HeadShape::arrays) {
    switch (layout) {
      case Layout::yolov8:
        return {{images, channels, anchors}};
      case Layout::yolov8_transposed:
        return {{images, anchors, channels}};
      case Layout::yolov8_obb:
        return {{images, channels + 1, anchors}};
      case Layout::yolov5:
        return {{images, anchors, channels + 1}};
      case Layout::nms_free:
        return {{images, anchors, 6 + std::int64_t{sizes.extras}}};
      case Layout::separate:
        return {{images, anchors, 4}, {images, anchors, classes}};
      case Layout::onnx:
        break;
    }
    return {{images, anchors, 4}, {images, classes, anchors}};
  };
  return {layout, arrays(), num_classes.value_or(sizes.classes)};
}

}  // namespace

HeadWriter::HeadWriter(const HeadSizes& sizes, Layout layout, HeadType type,
                       std::optional<std::int32_t> num_classes)
    : set_(shape_for(sizes, layout, num_classes), type), head_(set_.view()) {
  const std::array<const void*, 2> data = {head_.boxes.data, head_.scores.data};
  head_ = shape_for(sizes, layout, std::nullopt).view(type, data);
}

void HeadWriter::store(const Channels& channels, Place place, std::int32_t channel, float value) {
  set_.store(channels.data == head_.boxes.data ? 0 : 1,
             channels.index_of(place.image, place.anchor, channel), value);
}

void HeadWriter::set_anchor(Place place, const std::array<float, 4>& box, float objectness,
                            float angle) {
  const auto [x, y, w, h] = box;
  const std::array four =
      head_.has_corners ? std::array{x - w / 2, y - h / 2, x + w / 2, y + h / 2} : box;
  for (std::int32_t i = 0; i < 4; ++i) store(head_.boxes, place, i, four.at(i));
  if (head_.has_objectness) store(head_.objectness, place, 0, objectness);
  if (head_.is_oriented) store(head_.angles, place, 0, angle);
}

void HeadWriter::set_class(Place place, std::int32_t label, float probability, float objectness) {
  const float score = head_.has_objectness ? probability : probability * objectness;
  if (!head_.is_nms_free) return store(head_.scores, place, label, score);
  const std::int64_t index = head_.scores.index_of(place.image, place.anchor);
  if (score <= heads::load_as_float(head_.scores.data, index, head_.type)) return;
  store(head_.scores, place, 0, score);
  store(head_.labels, place, 0, static_cast<float>(label));
}

void HeadWriter::set_extra(Place place, std::int32_t channel, float value) {
  store(head_.extras, place, channel, value);
}

}  // namespace nms::datasets
