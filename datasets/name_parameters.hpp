// The numbers after a built-in set's name, as in clustered:20000:80.
#pragma once

#include <charconv>

#include "datasets/input_error.hpp"

namespace nms::datasets {

// Takes ":NUMBER" off the front of `rest`, if anything is left of it.
inline std::int32_t take_parameter(std::string_view& rest, const char* meaning, std::int32_t least,
                                   std::int32_t otherwise, std::int32_t most = kMaxRows) {
  if (rest.empty()) return otherwise;
  const std::string_view text = rest.substr(1, rest.find(':', 1) - 1);
  rest.remove_prefix(1 + text.size());
  std::int32_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < least || value > most) {
    refuse("the {} must be a whole number from {} to {}, not {}", meaning, least, most,
           excerpt(text));
  }
  return value;
}

}  // namespace nms::datasets
