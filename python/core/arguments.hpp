// Python's scalars as C++ values. A wrong type raises a TypeError that names the argument.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "algorithms/parameters.hpp"

namespace nms::python {

double number_of(std::string_view name, nanobind::handle value);

// Past either end of int32, that end.
std::int32_t integer_of(std::string_view name, nanobind::handle value);

// It lives as long as `value`.
std::string_view text_of(std::string_view name, nanobind::handle value);

// Nothing for None.
template <class Value>
std::optional<Value> unless_none(Value (*read)(std::string_view, nanobind::handle),
                                 std::string_view name, nanobind::handle value) {
  return value.is_none() ? std::nullopt : std::optional(read(name, value));
}

// The keywords of nms().
struct Options {
  Options(nanobind::handle iou_threshold, const nanobind::dict& keywords);

  Arguments arguments{};
  Rule rule{};
  std::optional<std::int32_t> given_max_out{};  // Not a profile's.
  nanobind::handle images = nanobind::none();
  nanobind::handle algorithm = nanobind::none();
  int threads = 1;
};

}  // namespace nms::python
