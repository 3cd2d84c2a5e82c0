#include "algorithms/class_shift.hpp"

#include <algorithm>

#include "algorithms/device_memory.hpp"

namespace nms {

bool shifts_classes(const Shape& shape, const Rule& rule) {
  if (!rule.class_shift || rule.agnostic || rule.max_per_class) return false;
  if (!shape.has_classes || shape.count == 0) return false;
  const bool is_one_large_image = !shape.has_images && !shape.has_device_count && !rule.score_min &&
                                  shape.count > rule.class_shift->most_merged_rows;
  return !is_one_large_image || rule.class_shift->shifts_larger_images;
}

template <class T>
BoxInput<T> ShiftedRows<T>::fill(BoxInput<T> input, Device device,
                                 [[maybe_unused]] Stream stream) const {
  if (device == Device::cpu) {
    std::fill_n(images_, slots_, ImageSummary{});
    for (std::int32_t row = 0; slots_ > 0 && row < input.count; ++row) summarise(input, row);
    for (std::int32_t row = 0; row < input.count; ++row) shift(input, row);
  } else if constexpr (kHasCuda) {
    fill_on_gpu(input, stream);
  }
  input.boxes = boxes_;
  input.classes = classes_;
  return input;
}

template <class T>
BoxInput<T> shifted_on_host(BoxInput<T> input, const Rule& rule, std::vector<std::byte>& memory) {
  const Shape shape = input.shape();
  if (!shifts_classes(shape, rule)) return input;
  memory.resize(Arena::bytes_for<ShiftedRows<T>>(shape, rule));
  Arena arena(memory);
  return ShiftedRows<T>(arena, shape, rule).fill(input, Device::cpu, nullptr);
}

template BoxInput<float> shifted_on_host(BoxInput<float>, const Rule&, std::vector<std::byte>&);
template BoxInput<double> shifted_on_host(BoxInput<double>, const Rule&, std::vector<std::byte>&);
template BoxInput<float> ShiftedRows<float>::fill(BoxInput<float>, Device, Stream) const;
template BoxInput<double> ShiftedRows<double>::fill(BoxInput<double>, Device, Stream) const;

}  // namespace nms
