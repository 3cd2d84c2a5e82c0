#include "harness/heads/detections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "harness/trial.hpp"

namespace nms::harness {
namespace {

template <class Word>
Word word_at(std::span<const std::byte> block, std::size_t index) {
  Word word{};
  std::memcpy(&word, block.data() + index * sizeof word, sizeof word);
  return word;
}

}  // namespace

OutputBlock::OutputBlock(const Head& head, std::int32_t max_out)
    : images_(head.images),
      max_out_(max_out),
      arrays_{{{"anchor", 1, false},
               {"class", 1, false},
               {"score", 1, true},
               {"box", head.is_oriented ? 5U : 4U, true},
               {"extras", static_cast<std::size_t>(head.extra_count), true}}},
      words_(head.images) {
  for (Array& array : arrays_) {
    array.first = words_;
    words_ += array.width * images_ * max_out_;
  }
}

Detections OutputBlock::arrays_in(void* block) const {
  auto* const whole = static_cast<std::int32_t*>(block);
  auto* const real = static_cast<float*>(block);
  const auto& [anchors, classes, scores, boxes, extras] = arrays_;
  return {.counts = whole,
          .boxes = real + boxes.first,
          .scores = real + scores.first,
          .classes = whole + classes.first,
          .anchors = whole + anchors.first,
          .extras = extras.width > 0 ? real + extras.first : nullptr};
}

HeadAnswer OutputBlock::answer_in(std::span<std::byte> block) const {
  const Detections found = arrays_in(block.data());
  const std::size_t box_width = arrays_[3].width;
  HeadAnswer answer;
  for (std::int32_t image = 0; image < images_; ++image) {
    const std::int32_t count = found.counts[image];
    if (count < 0 || count > max_out_) {
      throw WrongAnswer(
          fmt::format("the count of image {} is {}, not from 0 to {}", image, count, max_out_));
    }
    const std::size_t first = static_cast<std::size_t>(image) * max_out_;
    for (std::size_t slot = first; slot < first + count; ++slot) {
      answer.push_back({image, found.anchors[slot], found.classes[slot], found.scores[slot]});
      std::copy_n(found.boxes + slot * box_width, 4, answer.back().box.begin());
    }
  }
  return answer;
}

std::optional<std::string> OutputBlock::difference(std::span<const std::byte> expected,
                                                   std::span<const std::byte> found) const {
  for (const Array& array : arrays_) {
    for (std::size_t i = 0; i < array.width * images_ * max_out_; ++i) {
      const std::size_t index = array.first + i;
      const auto wanted = word_at<std::int32_t>(expected, index);
      const auto got = word_at<std::int32_t>(found, index);
      if (wanted == got) continue;
      const auto wanted_real = word_at<float>(expected, index);
      const auto got_real = word_at<float>(found, index);
      if (array.is_real && std::isnan(wanted_real) && std::isnan(got_real)) continue;
      const std::size_t slot = i / array.width;
      return fmt::format("slot {} of image {} has {} in its {}, and the reference {}",
                         slot % max_out_, slot / max_out_,
                         array.is_real ? fmt::to_string(got_real) : fmt::to_string(got), array.name,
                         array.is_real ? fmt::to_string(wanted_real) : fmt::to_string(wanted));
    }
  }
  return std::nullopt;
}

}  // namespace nms::harness
