// What decides an answer, apart from the rows. docs/contract.md gives the meaning of each part.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "algorithms/pair_test.hpp"
#include "algorithms/ranking.hpp"
#include "algorithms/variant.hpp"

namespace nms {

inline constexpr std::int32_t kNoLimit = std::numeric_limits<std::int32_t>::max();

enum class Overlap {
  divide,    // I / U against the threshold t.
  multiply,  // I against t U.
  // 1 - float(1 - I / U), from float64 areas, and two empty boxes overlap fully. Rotated boxes
  // overlap by I / U, or fully if one lies inside the other.
  opencv,
};

// Whose form of non-maximum merging it is; docs/merging.md describes each.
enum class Merging { plain, sahi, supervision };

// Where other libraries depart from the contract; docs/conventions.md describes each part.
struct Convention {
  bool suppress_at_threshold = false;  // >= instead of >.
  bool plus_one = false;
  Overlap overlap = Overlap::divide;
  bool double_threshold = false;
  bool higher_row_first = false;
  bool repair_corners = false;
  bool keep_score_min = false;  // >= instead of >, for score_min and the score floor.
  // mmcv's Soft-NMS lists its first pick even under the floor. Rows on which it would are refused.
  bool floor_spares_best = false;
  Merging merging = Merging::plain;
};

// Adds class x offset to each box, and then merges the classes into one. A rule that is agnostic or
// has max_per_class ignores it.
struct ClassShift {
  // By default the image's largest coordinate plus 1. For rotated boxes, whose centres alone move,
  // the largest coordinate of a centre plus the largest side plus 1.
  std::optional<double> offset{};
  std::int32_t most_merged_rows = kNoLimit;  // An image with more rows keeps its classes,
  bool shifts_larger_images = false;         // and is shifted only with this.
};

struct Rule {
  double iou_threshold = 0.5;  // Like score_min, rounded to the boxes' precision before use.
  std::optional<double> score_min{};
  std::optional<std::int32_t> top_k{};
  std::optional<std::int32_t> max_per_class{};
  std::optional<std::int32_t> max_out{};
  bool agnostic = false;
  Convention convention{};
  Variant variant{};
  std::optional<ClassShift> class_shift{};
  bool gives_owners = false;  // See Output::owners. Not under a policy that decays scores.
};

// Throws std::invalid_argument, naming the part that is out of range or has no meaning.
void validate(const Rule& rule);

template <class Real>
struct OrientedIn;

// The rows of a shape that is more than a box, each by its row. shapes/outlines.hpp fills this in.
template <class T>
struct Outlines {
  const T* coordinates = nullptr;
  const OrientedIn<double>* footprints = nullptr;  // Of lidar boxes.
  const MaskWindow* windows = nullptr;
  const std::uint64_t* words = nullptr;
};

struct Ensemble;

// A rule in one precision, as plain values that a kernel can take.
template <class T>
struct TypedRule {
  explicit TypedRule(const Rule& rule);

  // Whether a row is valid and passes the score filter. A NaN score fails either comparison.
  NMS_HOST_DEVICE bool admits(const Box<T>& box, T score) const {
    const bool passes = has_score_min ? score > score_min : score >= score_min;
    return passes && is_finite(box.x1) && is_finite(box.y1) && is_finite(box.x2) &&
           is_finite(box.y2);
  }

  NMS_HOST_DEVICE bool admits(const BoxInput<T>& input, std::int32_t row) const {
    return row < input.rows_in_use() && admits(input.boxes[row], input.scores[row]);
  }

  // The box that the pair test takes for an admitted row.
  NMS_HOST_DEVICE Box<T> repaired(const Box<T>& box) const {
    return repairs_corners ? with_ordered_corners(box) : box;
  }

  // Whether the answer's order is not that of the given scores.
  NMS_HOST_DEVICE bool reorders() const {
    return variant.decays || variant.policy == Policy::wbf || merging == Merging::supervision;
  }

  // OpenCV's rule, which holds at any distance. follows_quirks() names the methods that apply it.
  bool conflict_as_empty(const Box<T>& a, const Box<T>& b) const {
    if (!empty_boxes_conflict) return false;
    const Areas<double> areas = pair.wide_areas(a, b);
    return areas.union_area + areas.intersection <= Scalar<double>::kEpsilon;
  }

  PairTest<T> pair;  // Under another measure or shape, it only prunes: see measures/overlap.hpp.
  T score_min;       // Only higher scores pass. For >=, it is the next number down.
  bool has_score_min;
  std::int32_t top_k;
  std::int32_t max_per_class;
  std::int32_t max_out;
  TieOrder ties;
  bool repairs_corners;
  bool empty_boxes_conflict;
  T given_threshold;  // For a method that has a pair test of its own.
  Merging merging;
  TypedVariant<T> variant;
  // Algorithm::run sets these two, once it has prepared the rows.
  Outlines<T> outlines{};
  const Ensemble* ensemble = nullptr;  // Null for a single model.
};

}  // namespace nms
