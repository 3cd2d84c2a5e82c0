#include "python/core/arguments.hpp"

#include <fmt/format.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "algorithms/convention.hpp"
#include "algorithms/require.hpp"

namespace nms::python {
namespace {

namespace nb = nanobind;

[[noreturn]] void refuse(std::string_view name, const char* wanted, nb::handle value) {
  PyErr_Clear();
  throw nb::type_error(
      fmt::format("{} must be {}, not {}", name, wanted, nb::inst_name(value).c_str()).c_str());
}

// False if the keyword is no part of a variant.
bool set_part(Variant& variant, std::string_view name, nb::handle value) {
  if (name == "rule") {
    variant.kind = find_rule_kind(unless_none(text_of, name, value).value_or("greedy"));
  } else if (name == "sigma") {
    variant.sigma = unless_none(number_of, name, value);
  } else if (name == "score_floor") {
    variant.score_floor = unless_none(number_of, name, value);
  } else if (name == "beta") {
    variant.beta = unless_none(number_of, name, value);
  } else if (name == "kernel") {
    const std::string_view kernel = unless_none(text_of, name, value).value_or("gaussian");
    require(kernel == "gaussian" || kernel == "linear", "kernel must be 'gaussian' or 'linear'");
    variant.linear_kernel = kernel == "linear";
  } else if (name == "radians") {
    variant.radians = static_cast<bool>(nb::bool_(value));
  } else if (name == "degrees") {
    variant.degrees = static_cast<bool>(nb::bool_(value));
  } else if (name == "counter_clockwise") {
    variant.counter_clockwise = static_cast<bool>(nb::bool_(value));
  } else {
    return false;
  }
  return true;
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
  std::optional<std::string_view> library;
  for (const auto& [key, value] : keywords) {
    const std::string_view name = text_of("a keyword", key);
    if (name == "score_min") {
      rule.score_min = unless_none(number_of, name, value);
    } else if (name == "top_k") {
      rule.top_k = unless_none(integer_of, name, value);
    } else if (name == "max_per_class") {
      rule.max_per_class = unless_none(integer_of, name, value);
    } else if (name == "max_out") {
      rule.max_out = given_max_out = unless_none(integer_of, name, value);
    } else if (name == "agnostic") {
      rule.agnostic = static_cast<bool>(nb::bool_(value));
    } else if (name == "like") {
      library = unless_none(text_of, name, value);
    } else if (name == "images") {
      images = value;
    } else if (name == "algorithm") {
      algorithm = value;
    } else if (name == "threads") {
      threads = integer_of(name, value);
    } else if (!set_part(rule.variant, name, value)) {
      throw nb::type_error(
          fmt::format("unexpected keyword '{}'; nms_bench.Options lists them", name).c_str());
    }
  }
  if (library) rule = like(*library, rule);
  validate(rule);
}

}  // namespace nms::python
