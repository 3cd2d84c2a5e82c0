#include "algorithms/input_checks.hpp"

#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "algorithms/class_shift.hpp"
#include "algorithms/convention.hpp"
#include "algorithms/device_memory.hpp"
#include "algorithms/ieee_mode.hpp"
#include "algorithms/require.hpp"
#include "algorithms/shapes/polygon.hpp"

namespace nms {
namespace {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

// mmcv tests the floor only after its first pick, so each call lists one row at least. A call is an
// image whose classes the shift has merged, or else one class of an image.
template <class T>
void require_a_row_above_floor(BoxInput<T> input, const Rule& rule) {
  const TypedRule<T> typed(rule);
  const auto is_admitted = [&](std::int32_t row) { return typed.admits(input, row); };
  const auto is_under_floor = [&](T score) { return score <= typed.variant.score_floor; };
  if (std::none_of(input.scores, input.scores + input.count, is_under_floor)) return;
  std::map<std::int32_t, std::int32_t> image_sizes;
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (is_admitted(row)) ++image_sizes[input.image_of(row)];
  }
  const bool shifts = shifts_classes(input.shape(), rule);
  std::map<std::pair<std::int32_t, std::int32_t>, std::int32_t> best_rows;
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (!is_admitted(row)) continue;
    const std::int32_t image = input.image_of(row);
    const bool is_merged =
        rule.agnostic || (shifts && image_sizes[image] <= rule.class_shift->most_merged_rows);
    std::int32_t& best =
        best_rows.try_emplace({image, is_merged ? 0 : input.class_of(row)}, row).first->second;
    if (input.scores[row] > input.scores[best]) best = row;
  }
  for (const auto& [call, row] : best_rows) {
    if (!is_under_floor(input.scores[row])) continue;
    const double floor = rule.variant.score_floor.value_or(kDefaultScoreFloor);
    refuse("mmcv lists row ", row, " as its first pick although its score is under the floor, ",
           "and nms-bench cannot; drop such rows with --score-min ", floor, " (score_min=", floor,
           "), or list every row with --score-floor 0 (score_floor=0)");
  }
}

template <class T>
void require_simple_polygons(const BoxInput<T>& input, const Rule& rule) {
  const TypedRule<T> typed(rule);
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (!typed.admits({}, input.scores[row]) || !Polygon::at(input.coordinates, row).is_crossed())
      continue;
    refuse("the sides of the polygon in row ", row, " cross each other; list its corners in order ",
           "around it, or give --repair (repair=True) to put them in order");
  }
}

void require_known_models(std::span<const std::int32_t> models, std::size_t weights) {
  for (std::size_t row = 0; row < models.size(); ++row) {
    if (models[row] < 0 || models[row] >= kMaxModels)
      refuse("row ", row, " has the model ", models[row], "; models are numbered from 0 to 63");
    if (weights > 0 && std::cmp_greater_equal(models[row], weights)) {
      refuse("row ", row, " has the model ", models[row], ", but the ", weights,
             " weights are for the models 0 to ", weights - 1);
    }
  }
}

}  // namespace

template <class T>
void require_columns(const BoxInput<T>& input, const Rule& rule) {
  if (input.count == 0) return;
  require(input.scores != nullptr, "the scores are a null pointer");
  const BoxShape shape = rule.variant.chosen_shape();
  const bool has_masks = input.masks.pixels != nullptr || input.masks.windows != nullptr;
  require((shape == BoxShape::rotated) == (input.angles != nullptr),
          input.angles == nullptr ? "rotated boxes need angles"
                                  : "angles need a rule for rotated boxes");
  require((shape == BoxShape::mask) == has_masks,
          has_masks ? "masks need a rule for that shape" : "the masks are a null pointer");
  require(comes_as_boxes(shape) || has_masks || input.coordinates != nullptr,
          "the coordinates are a null pointer");
  require(input.models != nullptr || rule.variant.weights.size() <= 1,
          "the weights are for several models, but the rows do not say which model gave each");
  if (!comes_as_boxes(shape)) return;
  require(input.coordinates == nullptr, "coordinates need a rule for their shape");
  require(input.boxes != nullptr, "the boxes are a null pointer");
  require(is_aligned<Box<T>>(input.boxes), "the boxes must be aligned to 16 bytes");
}

void require_row_count(std::int64_t count) {
  require(count >= 0 && count <= kMaxRows, "the row count must lie in [0, 100,000,000]");
}

template <class T>
void require_no_negative_score(std::span<const T> scores, const Rule& rule) {
  if (!refuses_negative_scores(rule.variant)) return;
  const IeeeMode ieee;
  if (const auto row = first_negative_score(scores, TypedRule<T>(rule))) {
    refuse("row ", *row, " has the negative score ", scores[*row], ", which the ",
           name_of(rule.variant),
           rule.variant.decays() ? " rule would raise instead of lower"
                                 : " rule cannot weigh a box by",
           "; if the scores are ",
           "logits apply a sigmoid first, or else drop such rows with --score-min 0 (score_min=0)");
  }
}

template <class T>
void require_answerable(BoxInput<T> input, const Rule& rule) {
  if (!inspects_rows(input.shape(), rule)) return;
  const IeeeMode ieee;
  require_no_negative_score(std::span(input.scores, input.count), rule);
  if (rule.variant.chosen_shape() == BoxShape::polygon && !rule.convention.repair_corners)
    require_simple_polygons(input, rule);
  if (rule.variant.fuses() && input.models != nullptr)
    require_known_models({input.models, input.models + input.count}, rule.variant.weights.size());
  if (!rule.variant.decays()) return;
  if (const auto quirk = quirk_in(input, rule)) {
    refuse(*quirk, "; only the greedy rule follows that, so remove those rows or give ",
           "--overlap divide (overlap=\"divide\")");
  }
  if (rule.convention.floor_spares_best && rule.variant.is_soft())
    require_a_row_above_floor(input, rule);
}

template void require_no_negative_score(std::span<const float>, const Rule&);
template void require_no_negative_score(std::span<const double>, const Rule&);
template void require_columns(const BoxInput<float>&, const Rule&);
template void require_columns(const BoxInput<double>&, const Rule&);
template void require_answerable(BoxInput<float>, const Rule&);
template void require_answerable(BoxInput<double>, const Rule&);

}  // namespace nms
