#include "harness/boxes/class_shift.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "algorithms/class_shift.hpp"

namespace nms::harness {

std::optional<ClassShift> take_class_shift(Rule& rule) {
  const std::optional<ClassShift> shift = std::exchange(rule.class_shift, std::nullopt);
  return rule.agnostic || rule.max_per_class ? std::nullopt : shift;
}

template <class T>
void shift_classes(datasets::BoxSet<T>& set, const ClassShift& shift, Rule rule) {
  rule.class_shift = shift;
  const Shape shape = set.view().shape();
  if (!shifts_classes(shape, rule)) return;
  std::vector<std::byte> memory;
  const BoxInput<T> shifted = shifted_on_host(set.view(), rule, memory);
  std::copy_n(shifted.boxes, shape.count, set.boxes.begin());
  for (std::int32_t row = 0; row < shape.count; ++row) set.classes[row] = shifted.class_of(row);
  if (std::count(set.classes.begin(), set.classes.end(), 0) == shape.count) set.classes.clear();
}

template void shift_classes(datasets::BoxSet<float>&, const ClassShift&, Rule);
template void shift_classes(datasets::BoxSet<double>&, const ClassShift&, Rule);

}  // namespace nms::harness
