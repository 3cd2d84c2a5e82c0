// What Soft-NMS and Matrix NMS share on the GPU: a new score for each row, or NaN.
#pragma once

#include "algorithms/policies/gpu_decay.hpp"
#include "algorithms/policies/measured.cuh"

namespace nms::cuda::tuned {

template <class T, class Refinement>
class Rescoring : public RankedIndex<T, false, Refinement> {
  using Base = RankedIndex<T, false, Refinement>;

 public:
  using Rule = typename Base::Rule;

  Rescoring(Arena& arena, const Shape& shape, const PairTest<T>& pair, T* new_scores,
            Refinement refinement)
      : Base(arena, shape, pair, refinement), new_scores_(new_scores) {}

 protected:
  using Base::graph_, Base::index_;

  // The pair's overlap if that is above the threshold, and otherwise 0.
  __device__ T overlap_of(const Rule& rule, const Entry<T>& a, const Entry<T>& b) const {
    if (!rule.pair.may_conflict(a.box, b.box)) return 0;
    if constexpr (std::is_same_v<Refinement, Unrefined>) {
      const T iou = rule.pair.areas(a.box, b.box).iou();
      return iou > rule.pair.threshold ? iou : 0;
    } else {
      return rule.pair.exceeded_by(a.box, b.box) ? graph_.refinement.overlap(graph_, a, b) : 0;
    }
  }

  // A row outside the index overlaps nothing, so its new score is final. An indexed row starts with
  // the result for a score that decays to 0, which a later step overwrites. begin(position, score)
  // is called for each of those, with NaN for one that is out. A barrier must follow.
  template <class Begin>
  __device__ void start_scores(const BoxInput<T>& input, const Rule& rule, Begin begin) const {
    const auto score_of = [&](int rank) {
      const bool is_in = graph_.load_state(rank) != kDropped && graph_.within(rank, rule.top_k);
      return is_in ? above_floor(rule.variant, input.scores[graph_.rows[rank]])
                   : static_cast<T>(NAN);
    };
    for_each_index_alongside(graph_.count, [&](int rank) {
      const T score = score_of(rank);
      const bool is_final = graph_.load_state(rank) == kKept || !(score > 0);
      new_scores_[graph_.rows[rank]] = is_final ? score : above_floor(rule.variant, T{0});
    });
    for_each_index(index_.size(), [&](int position) {
      begin(position, score_of(index_.entry_at(position).rank));
    });
  }

  T* new_scores_;  // By row.
};

}  // namespace nms::cuda::tuned
