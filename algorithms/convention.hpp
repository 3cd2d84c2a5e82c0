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

// Under OpenCV's overlap, whether a search by place could miss a conflict of this box. Its area is
// negative or next to nothing, or else float32 cannot hold the sum of two such areas. Both limits
// are twice as wide as quirk_in()'s, because this area is rounded to T and that one is not.
template <class T>
bool is_degenerate(const TypedRule<T>& rule, const Box<T>& box) {
  const T area = rule.pair.area(rule.repaired(box));
  return !(area > 2 * Scalar<double>::kEpsilon) ||
         (sizeof(T) == sizeof(float) && area > Scalar<T>::kLargest / 8);
}

// False under any other overlap. The rows are in host memory, and need not be admitted.
template <class T>
bool has_degenerate_box(const TypedRule<T>& rule, const BoxInput<T>& input) {
  if (!rule.empty_boxes_conflict) return false;
  bool has_one = false;
  for (std::int32_t row = 0; row < input.count; ++row)
    has_one |= is_degenerate(rule, input.boxes[row]);
  return has_one;
}

// Why only a method that follows_quirks() gives the rule's answer on these rows, which are in host
// memory. Nothing if every method does, as under any rule without Overlap::opencv.
template <class T>
std::optional<std::string> quirk_in(BoxInput<T> input, const Rule& rule);

// Under greedy NMS. require_answerable() refuses such rows under any other rule.
inline bool follows_quirks(std::string_view method) {
  return method == "cpu-tuned" || method == "cpu-reference";
}

// Throws std::invalid_argument if these rows meet a quirk that the method does not follow.
template <class T>
void require_quirks_followed(std::string_view method, BoxInput<T> input, const Rule& rule);

}  // namespace nms
