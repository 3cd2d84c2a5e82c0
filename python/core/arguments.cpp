#include "python/core/arguments.hpp"

#include <fmt/format.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

namespace nms::python {
namespace {

namespace nb = nanobind;

[[noreturn]] void refuse(std::string_view name, const char* wanted, nb::handle value) {
  PyErr_Clear();
  throw nb::type_error(
      fmt::format("{} must be {}, not {}", name, wanted, nb::inst_name(value).c_str()).c_str());
}

Parameter::Value value_of(const Parameter& parameter, nb::handle value) {
  switch (parameter.type) {
    case Parameter::Type::flag:
    case Parameter::Type::toggle:
      return static_cast<bool>(nb::bool_(value));
    case Parameter::Type::count:
      return integer_of(parameter.name, value);
    case Parameter::Type::number:
      return number_of(parameter.name, value);
    case Parameter::Type::word:
      break;
  }
  return std::string(text_of(parameter.name, value));
}

}  // namespace

double number_of(std::string_view name, nb::handle value) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) refuse(name, "a number", value);
  return number;
}

std::int32_t integer_of(std::string_view name, nb::handle value) {
  const Py_ssize_t number = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (number == -1 && PyErr_Occurred() != nullptr) refuse(name, "an integer", value);
  return static_cast<std::int32_t>(std::clamp<Py_ssize_t>(number, -kNoLimit - 1, kNoLimit));
}

std::string_view text_of(std::string_view name, nb::handle value) {
  std::string_view text;
  if (!nb::try_cast(value, text)) refuse(name, "a string", value);
  return text;
}

Options::Options(nb::handle iou_threshold, const nb::dict& keywords)
    : rule{number_of("iou_threshold", iou_threshold)} {
  for (const auto& [key, value] : keywords) {
    const std::string_view name = text_of("a keyword", key);
    if (const Parameter* parameter = find_parameter(name)) {
      if (!value.is_none()) arguments[parameter] = value_of(*parameter, value);
      if (name == "max_out") given_max_out = unless_none(integer_of, name, value);
    } else if (name == "images") {
      images = value;
    } else if (name == "algorithm") {
      algorithm = value;
    } else if (name == "threads") {
      threads = integer_of(name, value);
    } else {
      throw nb::type_error(
          fmt::format("unexpected keyword '{}'; help(nms_bench.nms) lists them", name).c_str());
    }
  }
  rule = with_arguments(rule, arguments);
  validate(rule);
}

}  // namespace nms::python
