#include "python/core/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace nms::python {
namespace {

namespace nb = nanobind;
using Code = nb::dlpack::dtype_code;

struct Described {
  Code code;
  std::uint8_t bits;
  const char* name;
};

// In the order of Element.
constexpr auto kElements = std::to_array<Described>({
    {Code::Int, 8, "int8"},
    {Code::Int, 16, "int16"},
    {Code::Int, 32, "int32"},
    {Code::Int, 64, "int64"},
    {Code::UInt, 8, "uint8"},
    {Code::UInt, 16, "uint16"},
    {Code::UInt, 32, "uint32"},
    {Code::UInt, 64, "uint64"},
    {Code::Float, 16, "float16"},
    {Code::Bfloat, 16, "bfloat16"},
    {Code::Float, 32, "float32"},
    {Code::Float, 64, "float64"},
});

const Described& described(Element element) { return kElements.at(static_cast<int>(element)); }

Element element_of(const char* name, nb::dlpack::dtype dtype) {
  if (dtype == nb::dtype<bool>()) return Element::u8;
  for (std::size_t i = 0; i < kElements.size(); ++i) {
    if (dtype == dtype_of(static_cast<Element>(i))) return static_cast<Element>(i);
  }
  throw nb::type_error(
      fmt::format("{} must hold integers, or real floats of 16 to 64 bits", name).c_str());
}

}  // namespace

const char* name_of(Element element) { return described(element).name; }

nb::dlpack::dtype dtype_of(Element element) {
  return {static_cast<std::uint8_t>(described(element).code), described(element).bits, 1};
}

std::size_t bytes_of(Element element) { return described(element).bits / 8; }

std::string text_of(nb::dlpack::device place) {
  return place.device_type == nb::device::cpu::value ? "the CPU"
                                                     : fmt::format("cuda:{}", place.device_id);
}

Array::Array(const char* name, const Tensor& tensor)
    : name_(name),
      shape_(tensor.shape, tensor.shape + tensor.ndim),
      items_{static_cast<const std::byte*>(tensor.data) + tensor.byte_offset,
             element_of(name, tensor.dtype)} {
  // Unsigned, since CuPy divides a negative stride as if it were.
  const std::uint64_t item_bytes = bytes_of(items_.element);
  std::uint64_t dense_stride = 1;
  for (int i = 0; tensor.strides != nullptr && i < tensor.ndim; ++i) {
    const auto bytes =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(tensor.strides[i]) * item_bytes);
    strides_.push_back(bytes / static_cast<std::int64_t>(item_bytes));
  }
  int axis = tensor.ndim;
  for (Axis* own : {&items_.inner, &items_.middle, &items_.outer}) {
    if (--axis < 0) break;
    const std::uint64_t stride = tensor.strides != nullptr ? tensor.strides[axis] : dense_stride;
    *own = {tensor.shape[axis], static_cast<std::int64_t>(stride * item_bytes)};
    dense_stride *= own->size;
  }
  if (tensor.data == nullptr && items_.size() > 0 && axis <= 0) {
    throw nb::value_error(fmt::format("{} has a shape but no memory", name).c_str());
  }
}

std::int32_t Array::length(std::size_t axis) const {
  if (shape_.at(axis) <= kMaxRows) return static_cast<std::int32_t>(shape_[axis]);
  throw nb::value_error(fmt::format("{} has more than 100,000,000 rows", name_).c_str());
}

const Array& Array::require_shape(std::initializer_list<std::int64_t> sizes,
                                  const char* form) const {
  const auto fits = [](std::int64_t want, std::int64_t size) {
    return want == kAnySize || want == size;
  };
  if (std::equal(sizes.begin(), sizes.end(), shape_.begin(), shape_.end(), fits)) return *this;
  const bool is_known = std::count(sizes.begin(), sizes.end(), kAnySize) == 0;
  throw nb::value_error(fmt::format("{} must have the shape {}{}, not [{}]", name_, form,
                                    is_known ? fmt::format(" = [{}]", fmt::join(sizes, ", ")) : "",
                                    fmt::join(shape_, ", "))
                            .c_str());
}

const Array& Array::require_floats() const {
  if (items_.element >= Element::f16) return *this;
  throw nb::type_error(fmt::format("{} must be float16, bfloat16, float32 or float64, not {}",
                                   name_, name_of(items_.element))
                           .c_str());
}

void Array::require_int32_values() const {
  with_type_of(items_.element, [&]<class From>(From /*type*/) {
    std::int32_t id = 0;
    const Conversion to_id{.to = &id, .target = Element::i32};
    for (std::int64_t row = 0; row < items_.inner.size; ++row) {
      const std::byte* const item = items_.data + row * items_.inner.stride;
      if (to_id.store<From>(item, 0)) continue;
      using Plain = std::conditional_t<std::is_class_v<From>, float, From>;
      throw std::invalid_argument(
          fmt::format("{} must hold whole numbers that fit in int32, but row {} has {}", name_, row,
                      static_cast<Plain>(*reinterpret_cast<const From*>(item))));
    }
  });
}

Array Array::columns(std::int64_t first, std::int64_t count) const {
  Array part = *this;
  part.shape_.back() = part.items_.inner.size = count;
  if (items_.size() > 0) part.items_.data += first * items_.inner.stride;
  return part;
}

Array Array::transposed() const {
  Array turned = *this;
  std::swap(turned.shape_.back(), turned.shape_[axes() - 2]);
  std::swap(turned.items_.inner, turned.items_.middle);
  return turned;
}

bool Array::is_dense(Element element, std::size_t alignment) const {
  auto stride = static_cast<std::int64_t>(bytes_of(element));
  for (const Axis& axis : {items_.inner, items_.middle, items_.outer}) {
    if (axis.size != 1 && axis.stride != stride) return false;
    stride *= axis.size;
  }
  return items_.element == element &&
         reinterpret_cast<std::uintptr_t>(items_.data) % alignment == 0;
}

}  // namespace nms::python
