// The parts of nms_bench._core. _core.pyi lists what each defines.
#pragma once

#include "python/core/binding.hpp"

namespace nms::python {

void define_boxes(nanobind::module_& module);
void define_quick_call(nanobind::module_& module);
void define_heads(nanobind::module_& module);
void define_operators(nanobind::module_& module);
void define_edges(nanobind::module_& module);

}  // namespace nms::python
