#include "python/core/module.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "algorithms/device.hpp"
#include "python/core/numpy.hpp"

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's macro declares it.
NB_MODULE(_core, module) {
  using namespace nms::python;
  translate_exceptions();
  NumPyArray::load_interface();
  module.attr("version") = NMS_VERSION;
  module.def("cuda_unavailable_reason", nms::cuda_unavailable_reason);
  define_boxes(module);
  define_quick_call(module);
  define_heads(module);
  define_operators(module);
  define_edges(module);
}
