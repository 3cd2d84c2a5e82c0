// The few parts of NumPy's C interface that read and make arrays, in a fraction of the time that
// DLPack takes. They are alike in NumPy 1 and 2, so the build needs none of its headers.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string_view>

#include "python/core/conversion.hpp"

namespace nms::python {

class NumPyArray {
 public:
  // Until this is called, and with an unknown version of NumPy, of() gives nothing.
  static void load_interface() {
    namespace nb = nanobind;
    const nb::module_ numpy = nb::module_::import_("numpy");
    const auto version = nb::str(numpy.attr("__version__"));
    const bool is_first = std::string_view(version.c_str()).starts_with("1.");
    if (!is_first && !std::string_view(version.c_str()).starts_with("2.")) return;
    const nb::capsule table =
        nb::module_::import_(is_first ? "numpy.core.multiarray" : "numpy._core.multiarray")
            .attr("_ARRAY_API");
    void** const entries = static_cast<void**>(table.data());
    array_type = static_cast<PyTypeObject*>(entries[kArrayTypeEntry]);
    new_array = reinterpret_cast<NewArray>(entries[kNewArrayEntry]);
  }

  // Only an ndarray itself, and no subclass, with aligned items of an Element in native byte order.
  static std::optional<NumPyArray> of(nanobind::handle object) {
    if (Py_TYPE(object.ptr()) != array_type) return std::nullopt;
    const auto* const fields = reinterpret_cast<const Fields*>(object.ptr());
    const DataType& type = *fields->type;
    if ((fields->flags & kAligned) == 0 || type.byte_order == '>' ||
        static_cast<std::size_t>(type.number) >= kElements.size())
      return std::nullopt;
    return NumPyArray(fields);
  }

  // A dense array, still to be filled. Call it only once of() has given an array.
  static nanobind::object empty(Element element, std::span<const std::int64_t> shape) {
    // The search starts after bool.
    const auto number = static_cast<int>(
        std::find(kElements.begin() + 1, kElements.end(), element) - kElements.begin());
    PyObject* const made = new_array(array_type, static_cast<int>(shape.size()), shape.data(),
                                     number, nullptr, nullptr, 0, 0, nullptr);
    if (made == nullptr) throw nanobind::python_error();
    return nanobind::steal(made);
  }

  static std::byte* data_of(nanobind::handle made) {
    return reinterpret_cast<const Fields*>(made.ptr())->data;
  }

  std::byte* data() const { return fields_->data; }
  Element element() const { return kElements[fields_->type->number]; }
  int axes() const { return fields_->axes; }
  std::int64_t* shape() const { return fields_->shape; }
  const std::int64_t* strides() const { return fields_->strides; }  // In bytes.
  bool is_dense() const { return (fields_->flags & kDense) != 0; }

 private:
  static_assert(sizeof(long) == sizeof(std::int64_t) && std::endian::native == std::endian::little);

  // The first members of PyArray_Descr.
  struct DataType {
    PyObject head;
    PyTypeObject* scalar_type;
    char kind, letter, byte_order, flags;
    int number;
  };

  // The first members of PyArrayObject_fields.
  struct Fields {
    PyObject head;
    std::byte* data;
    int axes;
    std::int64_t* shape;
    std::int64_t* strides;
    PyObject* base;
    const DataType* type;
    int flags;
  };

  // PyArray_New.
  using NewArray = PyObject* (*)(PyTypeObject* type, int axes, const std::int64_t* shape,
                                 int number, const std::int64_t* strides, void* data, int item_size,
                                 int flags, PyObject* parent);

  static constexpr int kArrayTypeEntry = 2;
  static constexpr int kNewArrayEntry = 93;
  static constexpr int kDense = 0x1;
  static constexpr int kAligned = 0x100;

  // By NumPy's type number: bool, then C's integers from char to long long, float and double.
  static constexpr std::array kElements = {Element::u8,  Element::i8,  Element::u8,  Element::i16,
                                           Element::u16, Element::i32, Element::u32, Element::i64,
                                           Element::u64, Element::i64, Element::u64, Element::f32,
                                           Element::f64};

  explicit NumPyArray(const Fields* fields) : fields_(fields) {}

  static inline PyTypeObject* array_type = nullptr;
  static inline NewArray new_array = nullptr;

  const Fields* fields_;
};

}  // namespace nms::python
