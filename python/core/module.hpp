// The parts of nms_bench._core. _core.pyi lists what each defines.
#pragma once

#include <nanobind/nanobind.h>

namespace nms::python {

// Defines a function that judges its own arguments, None included, and so can name a wrong one.
template <class Returned, class... Parameters>
void define_open(nanobind::module_& module, const char* name, Returned (*function)(Parameters...)) {
  module.def(name, function, (static_cast<void>(sizeof(Parameters)), nanobind::arg().none())...);
}

void define_boxes(nanobind::module_& module);
void define_heads(nanobind::module_& module);
void define_operators(nanobind::module_& module);
void define_edges(nanobind::module_& module);
void define_sets(nanobind::module_& module);
void define_conformance(nanobind::module_& module);
void define_timing(nanobind::module_& module);

}  // namespace nms::python
