// The Refinement with which a search gives each row its parent. policies/merge.hpp has the terms.
#pragma once

#include "algorithms/policies/measured.cuh"
#include "algorithms/policies/merge.hpp"

namespace nms::cuda::tuned {

// A Refinement for the IoU and IoS of axis-aligned boxes, which nearly all merging uses. It calls
// no function, so its kernel keeps its registers.
template <class T>
struct MeasuredInline {
  static bool takes(const TypedRule<T>& rule) {
    return rule.variant.is_box_iou ||
           (rule.variant.measure == Measure(measures::Ios::kName).index() &&
            rule.variant.takes_corners && !rule.variant.has_outlines);
  }

  __device__ void bind(const TypedRule<T>& in_use) { rule = &in_use; }

  __device__ T overlap_of_corners(const Entry<T>& a, const Entry<T>& b) const {
    const Areas<T> areas = rule->pair.areas(a.box, b.box);
    return counted(*rule, rule->variant.is_box_iou ? areas.iou() : measures::Ios::of_areas(areas));
  }
  __device__ bool confirms(const Ranks& /*ranks*/, const Entry<T>& higher,
                           const Entry<T>& lower) const {
    return overlap_of_corners(higher, lower) > 0;
  }

  const TypedRule<T>* rule = nullptr;
};

template <class T>
__device__ __noinline__ T measure_any_boxes(const TypedRule<T>* rule, Box<T> a, Box<T> b) {
  return overlap_of_boxes(*rule, a, b);
}

// Until `claims` is set, it only measures, as greedy NMS needs. From then on it notes each conflict
// as a claim and confirms none, so the search changes no state. The least claim is the same in
// whatever order they come.
template <class T, class Measuring>
struct Claiming : Measuring {
  __device__ bool confirms(const Ranks& ranks, const Entry<T>& higher,
                           const Entry<T>& lower) const {
    const TypedRule<T>& rule = *this->rule;
    const auto conflicts = [&] {
      return rule.variant.is_box_iou || Measuring::confirms(ranks, higher, lower);
    };
    if (claims == nullptr) return conflicts();

    if (next_members == nullptr && !chains(rule) && ranks.state_of(higher.rank) != kKept)
      return false;
    Claim::Bits& least = claims[lower.rank].bits;
    if (fuses(rule)) {
      if (next_members != nullptr && next_members[higher.rank] < lower.rank) return false;
      const T overlap = std::is_same_v<Measuring, MeasuredInline<T>>
                            ? this->overlap_of_corners(higher, lower)
                            : measure_any_boxes(&rule, higher.box, lower.box);
      const int leader = next_members != nullptr ? leaders[higher.rank] : higher.rank;
      if (overlap > 0) atomicMin(&least, Claim::by_overlap(overlap, leader).bits);
    } else if (const Claim claim = Claim::by_rank(higher.rank);
               claim.bits < *static_cast<const volatile Claim::Bits*>(&least) &&
               may_claim(rule, scored_boxes(), ranks.rows[higher.rank], ranks.rows[lower.rank]) &&
               conflicts()) {
      atomicMin(&least, claim.bits);
    }
    return false;
  }

  __device__ BoxInput<T> scored_boxes() const { return {0, boxes, scores}; }

  const Box<T>* boxes = nullptr;  // The input's, as are the scores.
  const T* scores = nullptr;
  Claim* claims = nullptr;  // By rank, as are the next two.
  // Under wbf, the index holds each cluster's fused box as it was after each member. That box
  // stands until the next member has joined.
  const int* next_members = nullptr;
  const int* leaders = nullptr;
};

}  // namespace nms::cuda::tuned
