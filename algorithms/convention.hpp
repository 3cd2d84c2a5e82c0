// Other libraries' rules. docs/conventions.md lists them, and how each was checked.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "algorithms/rule.hpp"

namespace nms {

struct Profile {
  std::string_view name;
  Rule rule;  // Its threshold is no part of the profile.
};

// Each library's greedy rule.
std::span<const Profile> profiles();

// That library's form of the rule in `rule.variant`: its convention, and its filters, caps, class
// shift and angle unit wherever `rule` has none. Sigma has the library's meaning. Throws
// std::invalid_argument, listing the choices, for an unknown library or a rule that it lacks.
Rule like(std::string_view library, Rule rule = {});

// Why only cpu-reference gives the rule's answer on these rows, which are in host memory. Nothing
// if every method does, as under any rule without Overlap::opencv.
template <class T>
std::optional<std::string> quirk_in(BoxInput<T> input, const Rule& rule);

}  // namespace nms
