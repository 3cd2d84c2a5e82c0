#include "algorithms/convention.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <stdexcept>
#include <utility>

#include "algorithms/ieee_mode.hpp"

namespace nms {
namespace {

constexpr auto kProfiles = std::to_array<Profile>({
    {"torchvision", {}},
    {"torchvision-cpu", {.convention = {.double_threshold = true}}},
    {"onnx", {.convention = {.repair_corners = true}}},
    {"tensorflow", {.convention = {.repair_corners = true}}},
    {"opencv", {.score_min = 0, .convention = {.overlap = Overlap::opencv}}},
    {"mmcv", {.convention = {.overlap = Overlap::multiply}}},
    {"mxnet", {.score_min = 0}},
    {"chainercv", {.convention = {.suppress_at_threshold = true, .higher_row_first = true}}},
    {"faster-rcnn", {.convention = {.plus_one = true, .higher_row_first = true}}},
    {"tensorrt",
     {.top_k = 5000,
      .convention = {.suppress_at_threshold = true,
                     .repair_corners = true,
                     .keep_score_min = true}}},
    {"ultralytics", {.score_min = 0.25, .top_k = 30'000, .max_out = 300}},
});

const Rule& profile_of(std::string_view library) {
  std::string names;
  for (const auto& [name, rule] : kProfiles) {
    if (name == library) return rule;
    names += (names.empty() ? "" : ", ") + std::string(name);
  }
  throw std::invalid_argument("unknown library '" + std::string(library) + "'; choose from " +
                              names);
}

}  // namespace

std::span<const Profile> profiles() { return kProfiles; }

Rule like(std::string_view library, Rule rule) {
  const Rule& profile = profile_of(library);
  rule.convention = profile.convention;
  if (library == "mmcv" && rule.score_min.value_or(1) <= 0) rule.score_min.reset();
  if (!rule.score_min) rule.score_min = profile.score_min;
  if (!rule.top_k) rule.top_k = profile.top_k;
  if (!rule.max_out) rule.max_out = profile.max_out;
  return rule;
}

template <class T>
std::optional<std::string> quirk_in(BoxInput<T> input, const Rule& rule) {
  const IeeeMode ieee;
  const TypedRule<T> typed(rule);
  if (!typed.empty_boxes_conflict) return std::nullopt;
  if (rule.agnostic) input.classes = nullptr;
  const auto box_of = [&](std::int32_t row) { return typed.repaired(input.boxes[row]); };
  const auto area_of = [&](std::int32_t row) {
    return typed.pair.wide_areas(box_of(row), typed.pair.empty_box()).united;
  };

  // If any two boxes of a group count as empty, so does one with the smallest before it.
  std::map<std::pair<std::int32_t, std::int32_t>, std::int32_t> smallest;
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (!typed.admits(input.boxes[row], input.scores[row])) continue;
    // The others prune with areas in the boxes' own precision.
    if (sizeof(T) == sizeof(float) && std::abs(area_of(row)) > Scalar<T>::kLargest / 4) {
      return "row " + std::to_string(row) + " has an area that only float64 holds";
    }
    const auto [other, is_first] =
        smallest.try_emplace({input.image_of(row), input.class_of(row)}, row);
    if (!is_first && typed.conflict_as_empty(box_of(other->second), box_of(row))) {
      return "rows " + std::to_string(other->second) + " and " + std::to_string(row) +
             " have no area together, and so OpenCV has them overlap at any distance";
    }
    if (area_of(row) < area_of(other->second)) other->second = row;
  }
  return std::nullopt;
}

template std::optional<std::string> quirk_in(BoxInput<float>, const Rule&);
template std::optional<std::string> quirk_in(BoxInput<double>, const Rule&);

}  // namespace nms
