// An argument's memory, as its library laid it out.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "python/core/conversion.hpp"
#include "python/core/exchange.hpp"

namespace nms::python {

using Sizes = std::vector<std::int64_t>;

inline constexpr std::int64_t kAnySize = -1;

template <class T>
inline constexpr Element kElementOf = std::is_same_v<T, float>          ? Element::f32
                                      : std::is_same_v<T, double>       ? Element::f64
                                      : std::is_same_v<T, std::uint8_t> ? Element::u8
                                                                        : Element::i32;

const char* name_of(Element element);
nanobind::dlpack::dtype dtype_of(Element element);
std::size_t bytes_of(Element element);

// Such as "cuda:0".
std::string text_of(nanobind::dlpack::device place);

// The checks throw TypeError or ValueError, naming the argument.
class Array {
 public:
  // `tensor` is read here and not kept.
  Array(const char* name, const Tensor& tensor);

  const char* name() const { return name_; }
  const Strided& items() const { return items_; }
  std::size_t axes() const { return shape_.size(); }
  const Sizes& shape() const { return shape_; }
  const Sizes& strides() const { return strides_; }  // In elements. Empty if it is dense.

  // Of an axis. Throws past kMaxRows.
  std::int32_t length(std::size_t axis) const;

  // `form` names the sizes, as in "[N, 4]".
  const Array& require_shape(std::initializer_list<std::int64_t> sizes, const char* form) const;
  const Array& require_floats() const;
  // For an array of one axis on the CPU. It needs no GIL.
  void require_int32_values() const;

  // Some columns of a matrix.
  Array columns(std::int64_t first, std::int64_t count) const;

  // With the last two axes swapped.
  Array transposed() const;

  // Whether a method can read it where it lies.
  bool is_dense(Element element, std::size_t alignment) const;

 private:
  const char* name_;
  Sizes shape_;
  Sizes strides_;
  Strided items_;
};

// Calls use(value) with a double if any array holds them, and else with a float.
template <class Use, class... Arrays>
auto in_precision_of(Use use, const Arrays&... arrays) {
  return ((arrays.items().element == Element::f64) || ...) ? use(double{}) : use(float{});
}

}  // namespace nms::python
