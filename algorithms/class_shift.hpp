// The class shift, for CPU and GPU code. Many libraries get classes out of a one-class NMS by
// moving each class's boxes along the diagonal. That rounds the coordinates, so their rows can be
// matched only by shifting in the same way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/arena.hpp"
#include "algorithms/device.hpp"
#include "algorithms/rule.hpp"

namespace nms {

// False where the rule's shift, if it has one, leaves rows of this shape as they are.
bool shifts_classes(const Shape& shape, const Rule& rule);

// The shifted boxes and classes, in the workspace. Needs shifts_classes(shape, rule).
template <class T>
class ShiftedRows {
 public:
  ShiftedRows(Arena& arena, const Shape& shape, const Rule& rule)
      : rule_(rule),
        offset_(static_cast<T>(rule.class_shift->offset.value_or(0))),
        has_offset_(rule.class_shift->offset.has_value()),
        most_merged_rows_(rule.class_shift->most_merged_rows),
        shifts_larger_images_(rule.class_shift->shifts_larger_images),
        slots_(has_offset_ && shape.count <= most_merged_rows_ ? 0
               : shape.has_images                              ? 2 * shape.count
                                                               : 1),
        images_(arena.take<ImageSummary>(slots_)),
        boxes_(arena.take<Box<T>>(shape.count)),
        classes_(shape.count > most_merged_rows_ ? arena.take<std::int32_t>(shape.count)
                                                 : nullptr) {}

  // What a method is to run on. The input and the workspace lie on `device`.
  BoxInput<T> fill(BoxInput<T> input, Device device, Stream stream) const;

  // The first pass: adds a row to its image's summary.
  NMS_HOST_DEVICE void summarise(const BoxInput<T>& input, std::int32_t row) const {
    const Box<T> box = input.boxes[row];
    if (!rule_.admits(box, input.scores[row])) return;
    ImageSummary& image = summary_of(input.image_of(row));
    increment(image.rows);
    raise(image.largest_first, ordered_bits(greater(box.x1, box.y1)));
    raise(image.largest_second, ordered_bits(greater(box.x2, box.y2)));
  }

  // The second pass.
  NMS_HOST_DEVICE void shift(const BoxInput<T>& input, std::int32_t row) const {
    const ImageSummary image = slots_ > 0 ? summary_of(input.image_of(row)) : ImageSummary{};
    const bool is_merged = image.rows <= most_merged_rows_;
    if (classes_ != nullptr) classes_[row] = is_merged ? 0 : input.classes[row];
    Box<T> box = input.boxes[row];
    if ((is_merged || shifts_larger_images_) && (has_offset_ || image.rows > 0) && is_valid(box)) {
      const T by = rounded_product(static_cast<T>(input.classes[row]), offset_for(image));
      const T second_by = is_rotated() ? 0 : by;  // A rotated box has its size there.
      box = {box.x1 + by, box.y1 + by, box.x2 + second_by, box.y2 + second_by};
      if (!is_valid(box)) box = {};  // The libraries keep a box that overflows: its IoU is NaN.
    }
    boxes_[row] = box;
  }

 private:
  using Word = unsigned long long;  // CUDA's atomics take this type.

  // A slot of a hash table by image. All zeros is a free one.
  struct ImageSummary {
    Word key;
    Word largest_first;   // Of x1 and y1, as ordered_bits.
    Word largest_second;  // Of x2 and y2.
    std::int32_t rows;
  };

  // class_shift.cu has this.
  void fill_on_gpu(const BoxInput<T>& input, Stream stream) const;

  NMS_HOST_DEVICE bool is_rotated() const { return rule_.variant.shape == BoxShape::rotated; }

  NMS_HOST_DEVICE static bool is_valid(const Box<T>& box) {
    return is_finite(box.x1) && is_finite(box.y1) && is_finite(box.x2) && is_finite(box.y2);
  }

  NMS_HOST_DEVICE T offset_for(const ImageSummary& image) const {
    if (has_offset_) return offset_;
    const T first = value_of(image.largest_first);
    const T second = value_of(image.largest_second);
    return (is_rotated() ? first + second : greater(first, second)) + 1;
  }

  // Linear probing. The table is at most half full.
  NMS_HOST_DEVICE ImageSummary& summary_of(std::int32_t image) const {
    if (slots_ == 1) return *images_;
    const auto number = static_cast<std::uint32_t>(image);
    const Word hash = number * 2654435769U;  // Fibonacci hashing: its high bits are well mixed.
    auto slot = static_cast<std::int32_t>(hash * slots_ >> 32);
    while (!claim(images_[slot].key, Word{number} + 1)) slot = slot + 1 < slots_ ? slot + 1 : 0;
    return images_[slot];
  }

  // As unsigned numbers, these are in the order of the values, and above 0.
  NMS_HOST_DEVICE static Word ordered_bits(double value) {
    const auto bits = copy_bits<Word>(value);
    return bits >> 63 != 0 ? ~bits : bits | Word{1} << 63;
  }
  NMS_HOST_DEVICE static T value_of(Word bits) {
    return static_cast<T>(copy_bits<double>(bits >> 63 != 0 ? bits << 1 >> 1 : ~bits));
  }

  // On a GPU each row has a thread, so these three are atomic. A plain read spares most of the
  // atomics: a key is set only once, and a maximum only grows.
  NMS_HOST_DEVICE static bool claim(Word& key, Word own) {
    if (const Word seen = key; seen != 0) return seen == own;
#ifdef __CUDA_ARCH__
    const Word before = atomicCAS(&key, Word{0}, own);
    return before == 0 || before == own;
#else
    key = own;
    return true;
#endif
  }
  NMS_HOST_DEVICE static void raise(Word& largest, Word value) {
    if (value <= largest) return;
#ifdef __CUDA_ARCH__
    atomicMax(&largest, value);
#else
    largest = value;
#endif
  }
  NMS_HOST_DEVICE static void increment(std::int32_t& count) {
#ifdef __CUDA_ARCH__
    atomicAdd(&count, 1);
#else
    ++count;
#endif
  }

  TypedRule<T> rule_;
  T offset_;
  bool has_offset_;
  std::int32_t most_merged_rows_;
  bool shifts_larger_images_;
  std::int32_t slots_;  // 0 where nothing depends on the image's other rows.
  ImageSummary* images_;
  Box<T>* boxes_;
  std::int32_t* classes_;  // Null where every image's classes are merged.
};

// The rows as a method gets them, for an input in host memory. Any shifted ones lie in `memory`.
template <class T>
BoxInput<T> shifted_on_host(BoxInput<T> input, const Rule& rule, std::vector<std::byte>& memory);

}  // namespace nms
