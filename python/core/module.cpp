#include "python/core/module.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <cstring>
#include <system_error>

#include "algorithms/device.hpp"

namespace {

namespace nb = nanobind;

// A message may quote a file that is not UTF-8.
nb::object message_of(const std::exception& error) {
  const auto size = static_cast<Py_ssize_t>(std::strlen(error.what()));
  return nb::steal(PyUnicode_DecodeUTF8(error.what(), size, "backslashreplace"));
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::invalid_argument& error) {
    PyErr_SetObject(PyExc_ValueError, message_of(error).ptr());
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), message_of(error)).ptr());
  }
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's macro declares it.
NB_MODULE(_core, module) {
  using namespace nms::python;
  nb::register_exception_translator(translate);
  module.attr("version") = NMS_VERSION;
  module.def("cuda_unavailable_reason", nms::cuda_unavailable_reason);
  define_boxes(module);
  define_heads(module);
  define_operators(module);
  define_edges(module);
  define_sets(module);
  define_conformance(module);
  define_timing(module);
}
