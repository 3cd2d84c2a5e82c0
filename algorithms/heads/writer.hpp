// Fills the slots of the detections, for CPU and GPU code.
#pragma once

#include "algorithms/heads/decoder.hpp"

namespace nms::heads {

class SlotWriter {
 public:
  NMS_HOST_DEVICE SlotWriter(const Decoder& decoder, const Detections& to, std::int32_t image)
      : decoder_(decoder), to_(to), image_(image) {}

  // `one` has the score that NMS has left it.
  NMS_HOST_DEVICE void write(std::int32_t slot, const Candidate& one) const {
    const Head& head = decoder_.head;
    write(slot, without_letterbox(decoder_.box(image_, one)), decoder_.angle(image_, one),
          one.score, decoder_.class_of(image_, one), one.anchor);
    if (to_.extras == nullptr && to_.rows == nullptr) return;
    // Reading a few ahead lets a GPU thread wait for them together.
    constexpr int kAhead = 8;
    for (std::int32_t first = 0; first < head.extra_count; first += kAhead) {
      float values[kAhead];  // NOLINT(*-avoid-c-arrays): for device code.
      for (int i = 0; i < kAhead; ++i)
        values[i] =
            decoder_.load(head.extras, image_, one.anchor, lesser(first + i, head.extra_count - 1));
      for (int i = 0; i < kAhead; ++i) {
        if (first + i < head.extra_count) write_extra(slot, first + i, values[i]);
      }
    }
  }

  NMS_HOST_DEVICE void write_empty(std::int32_t slot) const {
    write(slot, {}, 0, 0, 0, -1);
    for (std::int32_t i = 0; i < decoder_.head.extra_count; ++i) write_extra(slot, i, 0);
  }

 private:
  NMS_HOST_DEVICE std::int64_t index_of(std::int32_t slot) const {
    return std::int64_t{image_} * decoder_.max_out + slot;
  }
  NMS_HOST_DEVICE std::int32_t angle_count() const { return decoder_.head.is_oriented ? 1 : 0; }
  NMS_HOST_DEVICE float* row_at(std::int32_t slot) const {
    return to_.rows + index_of(slot) * (6 + decoder_.head.extra_count + angle_count());
  }

  NMS_HOST_DEVICE Box<float> without_letterbox(Box<float> box) const {
    if (decoder_.offsets != nullptr) {
      const float x = decoder_.offsets[2 * std::int64_t{image_}];
      const float y = decoder_.offsets[2 * std::int64_t{image_} + 1];
      const bool has_size = decoder_.head.is_oriented;
      box = {box.x1 - x, box.y1 - y, has_size ? box.x2 : box.x2 - x,
             has_size ? box.y2 : box.y2 - y};
    }
    if (decoder_.scales == nullptr) return box;
    const float scale = decoder_.scales[image_];
    return {box.x1 / scale, box.y1 / scale, box.x2 / scale, box.y2 / scale};
  }

  NMS_HOST_DEVICE static void store(const Box<float>& box, float* to) {
    to[0] = box.x1;
    to[1] = box.y1;
    to[2] = box.x2;
    to[3] = box.y2;
  }

  NMS_HOST_DEVICE void write(std::int32_t slot, const Box<float>& box, float angle, float score,
                             std::int32_t label, std::int32_t anchor) const {
    const std::int64_t index = index_of(slot);
    if (to_.boxes != nullptr) {
      float* const own = to_.boxes + index * (4 + angle_count());
      store(box, own);
      if (angle_count() > 0) own[4] = angle;
    }
    if (to_.scores != nullptr) to_.scores[index] = score;
    if (to_.classes != nullptr) to_.classes[index] = label;
    if (to_.anchors != nullptr) to_.anchors[index] = anchor;
    if (to_.rows == nullptr) return;
    float* const row = row_at(slot);
    store(box, row);
    row[4] = score;
    row[5] = static_cast<float>(label);
    if (angle_count() > 0) row[6 + decoder_.head.extra_count] = angle;
  }

  NMS_HOST_DEVICE void write_extra(std::int32_t slot, std::int32_t channel, float value) const {
    if (to_.extras != nullptr)
      to_.extras[index_of(slot) * decoder_.head.extra_count + channel] = value;
    if (to_.rows != nullptr) row_at(slot)[6 + channel] = value;
  }

  const Decoder& decoder_;
  const Detections& to_;
  std::int32_t image_;
};

}  // namespace nms::heads
