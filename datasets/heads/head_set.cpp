#include "datasets/heads/head_set.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "datasets/columns/table.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

std::size_t item_bytes(HeadType type) { return type == HeadType::f32 ? 4 : 2; }

// The 16 bits of a value that the type holds exactly.
std::uint16_t narrow_bits(HeadType type, float value) {
  const auto bits = copy_bits<std::uint32_t>(value);
  if (std::isnan(value)) return 0x7FFF;  // A NaN in both types.
  if (type == HeadType::bf16) return static_cast<std::uint16_t>(bits >> 16);
  const float size = std::abs(value);
  const std::uint32_t magnitude = std::isinf(value) ? 0x7C00
                                  : size < 0x1p-14F ? static_cast<std::uint32_t>(size * 0x1p24F)
                                                    : ((bits & 0x7FFFFFFF) - (112U << 23)) >> 13;
  return static_cast<std::uint16_t>(magnitude | (bits >> 16 & 0x8000));
}

}  // namespace

Head HeadShape::view(HeadType type, std::span<const void* const> data) const {
  const auto tensor = [&](std::size_t array) {
    return HeadTensor{data.empty() ? nullptr : data[array], type, arrays.at(array)};
  };
  if (arrays.size() == 1) return head_of(layout, tensor(0), num_classes);
  const Head head = head_of(layout, tensor(0), tensor(1));
  if (const std::int32_t given = num_classes.value_or(head.classes); given != head.classes)
    refuse("its scores are of {} classes, but --num-classes says {}", head.classes, given);
  return head;
}

const char* name_of_type(HeadType type) {
  constexpr std::array kNames = {"f32", "f16", "bf16"};
  return kNames.at(static_cast<std::size_t>(type));
}

HeadSet::HeadSet(HeadShape shape, HeadType type) : shape_(std::move(shape)), type_(type) {
  const Head head = shape_.view();
  require_within_row_limit(std::int64_t{head.images} * head.anchors);
  for (const std::vector<std::int64_t>& sizes : shape_.arrays) {
    double items = 1;  // The product may overflow an integer.
    for (const std::int64_t size : sizes) items *= static_cast<double>(size);
    if (items > kMaxCells) {
      refuse("its shape [{}] has more than the limit of {} numbers", fmt::join(sizes, ","),
             kMaxCells);
    }
    sizes_.push_back(static_cast<std::size_t>(items) * item_bytes(type));
    arrays_.emplace_back(sizes_.back() / sizeof(Line) + 1);
  }
}

Head HeadSet::view() const {
  const std::array<const void*, 2> data = {arrays_.front().data(), arrays_.back().data()};
  return shape_.view(type_, data);
}

std::span<const std::byte> HeadSet::bytes(std::size_t array) const {
  return as_bytes(std::span(arrays_.at(array))).first(sizes_[array]);
}

void HeadSet::store(std::size_t array, std::size_t index, float value) {
  std::byte* const to =
      reinterpret_cast<std::byte*>(arrays_[array].data()) + index * item_bytes(type_);
  if (type_ == HeadType::f32) {
    std::memcpy(to, &value, sizeof value);
  } else {
    const std::uint16_t bits = narrow_bits(type_, heads::rounded_to(type_, value));
    std::memcpy(to, &bits, sizeof bits);
  }
}

heads::Decoder plain_decoder(const Head& head) {
  heads::Decoder decoder{};
  decoder.head = head;
  return decoder;
}

std::int32_t best_class(const heads::Decoder& decoder, std::int32_t image, std::int32_t anchor) {
  heads::Key best = heads::kNoKey;
  for (std::int32_t label = 0; label < decoder.head.classes; ++label)
    best = std::min(best, heads::vote_for(label, decoder.score(image, anchor, label)));
  return static_cast<std::int32_t>(best);
}

}  // namespace nms::datasets
