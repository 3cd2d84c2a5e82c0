#include "algorithms/convention.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <stdexcept>
#include <utility>

#include "algorithms/class_shift.hpp"
#include "algorithms/find_named.hpp"
#include "algorithms/ieee_mode.hpp"

namespace nms {
namespace {

// Above these sizes, their batched_nms makes a call for each class.
constexpr ClassShift kTorchvisionShift{.most_merged_rows = 25'000};
constexpr ClassShift kTorchvisionCpuShift{.most_merged_rows = 1000};
constexpr ClassShift kMmcvShift{.most_merged_rows = 9999, .shifts_larger_images = true};

Rule ultralytics(const Variant& variant) {
  return {.score_min = 0.25,
          .top_k = 30'000,
          .max_out = 300,
          .variant = variant,
          .class_shift = ClassShift{.offset = 7680}};
}

std::span<const Profile> greedy_profiles() {
  static const auto table = std::to_array<Profile>({
      {"torchvision", {.class_shift = kTorchvisionShift}},
      {"torchvision-cpu",
       {.convention = {.double_threshold = true}, .class_shift = kTorchvisionCpuShift}},
      {"onnx", {.convention = {.repair_corners = true}}},
      {"tensorflow", {.convention = {.repair_corners = true}}},
      {"opencv", {.score_min = 0, .convention = {.overlap = Overlap::opencv}}},
      {"mmcv", {.convention = {.overlap = Overlap::multiply}, .class_shift = kMmcvShift}},
      {"mxnet", {.score_min = 0}},
      {"chainercv", {.convention = {.suppress_at_threshold = true, .higher_row_first = true}}},
      {"faster-rcnn", {.convention = {.plus_one = true, .higher_row_first = true}}},
      {"tensorrt",
       {.top_k = 5000,
        .convention = {.suppress_at_threshold = true,
                       .repair_corners = true,
                       .keep_score_min = true}}},
      {"ultralytics", ultralytics({})},
      {"sahi", {.convention = {.suppress_at_threshold = true}}},
      {"supervision", {.convention = {.higher_row_first = true}}},
  });
  return table;
}

// The libraries' rules beside greedy.
constexpr Convention kOpenCvSoft{.overlap = Overlap::opencv, .keep_score_min = true};
constexpr Convention kMmcvSoft{
    .suppress_at_threshold = true, .keep_score_min = true, .floor_spares_best = true};
constexpr Convention kSahiMerging{.suppress_at_threshold = true, .merging = Merging::sahi};
constexpr Convention kSupervisionMerging{
    .suppress_at_threshold = true, .higher_row_first = true, .merging = Merging::supervision};

Profile measured(std::string_view library, RuleKind kind, Measure measure, Convention convention) {
  return {library, {.convention = convention, .variant = {.kind = kind, .measure = measure}}};
}

// The first that a rule asks for is taken.
std::span<const Profile> other_profiles() {
  static const auto table = std::to_array<Profile>({
      {"tensorflow",
       {.convention = {.repair_corners = true}, .variant = {RuleKind::soft_gaussian}}},
      {"opencv", {.score_min = 0, .convention = kOpenCvSoft, .variant = {RuleKind::soft_linear}}},
      {"opencv", {.score_min = 0, .convention = kOpenCvSoft, .variant = {RuleKind::soft_gaussian}}},
      {"opencv",
       {.score_min = 0,
        .convention = {.overlap = Overlap::opencv},
        .variant = {.degrees = true, .shape = BoxShape::rotated}}},
      {"mmcv",
       {.convention = kMmcvSoft, .variant = {RuleKind::soft_linear}, .class_shift = kMmcvShift}},
      {"mmcv",
       {.convention = kMmcvSoft, .variant = {RuleKind::soft_gaussian}, .class_shift = kMmcvShift}},
      {"mmcv",
       {.variant = {.radians = true, .shape = BoxShape::rotated}, .class_shift = kMmcvShift}},
      {"ultralytics", ultralytics({.kind = RuleKind::fast,
                                   .radians = true,
                                   .measure = "probiou",
                                   .shape = BoxShape::rotated})},
      measured("sahi", RuleKind::greedy, "ios", {.suppress_at_threshold = true}),
      measured("sahi", RuleKind::nmm, "ios", kSahiMerging),
      measured("sahi", RuleKind::nmm, "iou", kSahiMerging),
      measured("sahi", RuleKind::greedy_nmm, "ios", kSahiMerging),
      measured("sahi", RuleKind::greedy_nmm, "iou", kSahiMerging),
      measured("supervision", RuleKind::greedy, "ios", {.higher_row_first = true}),
      measured("supervision", RuleKind::greedy_nmm, "iou", kSupervisionMerging),
      measured("supervision", RuleKind::greedy_nmm, "ios", kSupervisionMerging),
  });
  return table;
}

// A library has one rule for rotated boxes. The shape alone asks for it, whatever its policy and
// measure are. A merging policy alone asks for the library's usual measure, and what supervision
// calls NMM is greedy.
bool asks_for(const Variant& given, const Variant& own) {
  const bool is_open = given.is_rotated();
  const bool leaves_measure = !given.measure && given.chosen_measure() == Measure();
  const bool takes_policy = given.policy() == own.policy() ||
                            (is_open && given.policy() == Policy::greedy) ||
                            (given.policy() == Policy::nmm && own.policy() == Policy::greedy_nmm);
  return given.chosen_shape() == own.chosen_shape() && takes_policy &&
         (given.chosen_measure() == own.chosen_measure() ||
          ((is_open || given.merges()) && leaves_measure));
}

const Rule& profile_of(std::string_view library, const Variant& variant) {
  const Rule& greedy = find_named("library", library, profiles()).rule;
  if (variant.is_plain_greedy()) return greedy;
  std::string rules = "greedy";
  for (const auto& [name, rule] : other_profiles()) {
    if (name != library) continue;
    if (asks_for(variant, rule.variant)) return rule;
    rules += " or " + name_of(rule.variant);
  }
  throw std::invalid_argument(std::string(library) + " has no " + name_of(variant) +
                              (variant.measure == Measure() ? " (IoU)" : "") +
                              " rule; leave out --like (like=), or give --rule " + rules);
}

// Where a library's Soft-NMS gives a parameter another meaning.
void translate_soft_parameters(std::string_view library, Rule& rule) {
  Variant& variant = rule.variant;
  if (library == "tensorflow") variant.sigma = 2 * variant.sigma.value_or(kDefaultSoftSigma);
  if (library == "mmcv") {
    // An IoU of 0 lowers nothing, so there >= is the same as >.
    rule.convention.suppress_at_threshold =
        variant.has_threshold() && static_cast<float>(rule.iou_threshold) > 0;
  } else if (!variant.score_floor) {
    // One threshold serves before and after the decay. Without it, a score of 0 is listed too.
    const bool has_threshold = rule.score_min >= 0;
    variant.score_floor = has_threshold ? *rule.score_min : 0;
    rule.convention.keep_score_min |= !has_threshold;
  }
}

}  // namespace

std::span<const Profile> profiles() { return greedy_profiles(); }

Rule like(std::string_view library, Rule rule) {
  Variant& variant = rule.variant;
  const Rule& profile = profile_of(library, variant);
  if (variant.policy() != profile.variant.policy()) variant.kind = profile.variant.kind;
  if (profile.variant.is_rotated()) variant.shape = BoxShape::rotated;
  if (profile.variant.measure) variant.measure = profile.variant.measure;
  rule.convention = profile.convention;
  if (library == "mmcv" && variant.is_plain_greedy() && rule.score_min.value_or(1) <= 0)
    rule.score_min.reset();
  if (!rule.score_min) rule.score_min = profile.score_min;
  if (!rule.top_k) rule.top_k = profile.top_k;
  if (!rule.max_out) rule.max_out = profile.max_out;
  if (!rule.class_shift) rule.class_shift = profile.class_shift;
  if (!variant.radians && !variant.degrees) {
    variant.radians = profile.variant.radians;
    variant.degrees = profile.variant.degrees;
  }
  // supervision merges only boxes that intersect, so at 0 its >= is the same as >.
  if (library == "supervision") rule.convention.suppress_at_threshold &= rule.iou_threshold > 0;
  if (variant.is_soft()) translate_soft_parameters(library, rule);
  return rule;
}

template <class T>
std::optional<std::string> quirk_in(BoxInput<T> input, const Rule& rule) {
  if (rule.convention.overlap != Overlap::opencv) return std::nullopt;
  const IeeeMode ieee;
  const TypedRule<T> typed(rule);
  // A class shift lets boxes of different classes meet, and may round a small box to nothing.
  std::vector<std::byte> memory;
  input = shifted_on_host(input, rule, memory);
  if (!has_degenerate_box(typed, input)) return std::nullopt;  // The usual case allocates nothing.
  if (rule.agnostic) input.classes = nullptr;
  const auto box_of = [&](std::int32_t row) { return typed.repaired(input.boxes[row]); };
  const auto area_of = [&](std::int32_t row) {
    return typed.pair.wide_areas(box_of(row), typed.pair.empty_box()).union_area;
  };
  const auto is_too_large = [](double area) {
    return sizeof(T) == sizeof(float) && std::abs(area) > Scalar<T>::kLargest / 4;
  };

  // If any two boxes of a group count as empty, so does one with the smallest before it.
  std::map<std::pair<std::int32_t, std::int32_t>, std::int32_t> smallest;
  for (std::int32_t row = 0; row < input.count; ++row) {
    // An area of 0 x infinity is NaN. It conflicts with nothing, and must not pass for the
    // smallest.
    if (!typed.admits(input, row) || std::isnan(area_of(row))) continue;
    // The others prune with areas in the boxes' own precision.
    if (is_too_large(area_of(row))) {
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

template <class T>
void require_quirks_followed(std::string_view method, BoxInput<T> input, const Rule& rule) {
  if (follows_quirks(method)) return;
  if (const auto quirk = quirk_in(input, rule)) {
    throw std::invalid_argument("only cpu-reference and cpu-tuned give this rule's answer: " +
                                *quirk);
  }
}

template void require_quirks_followed(std::string_view, BoxInput<float>, const Rule&);
template void require_quirks_followed(std::string_view, BoxInput<double>, const Rule&);
template std::optional<std::string> quirk_in(BoxInput<float>, const Rule&);
template std::optional<std::string> quirk_in(BoxInput<double>, const Rule&);

}  // namespace nms
