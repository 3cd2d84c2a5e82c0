// What Soft-NMS and Matrix NMS share on the GPU: a new score for each row, or NaN, and a warp's
// walk over a box's neighbours in the index, so that no pair is stored.
#pragma once

#include "algorithms/cuda/tuned/ranked_index.cuh"
#include "algorithms/cuda/tuned/search.cuh"
#include "algorithms/variants/formulas.hpp"

namespace nms::cuda::tuned {

template <bool kWide, class T>
__device__ T iou_of(const PairTest<T>& pair, const Box<T>& a, const Box<T>& b) {
  return kWide ? soft_iou(pair, a, b) : counted_iou(pair, a, b);
}

template <class T>
class Rescoring : public RankedIndex<T, false> {
 public:
  using Rule = KernelRule<T, false>;

  Rescoring(Arena& arena, const Shape& shape, const PairTest<T>& pair, T* new_scores)
      : RankedIndex<T, false>(arena, shape, pair), new_scores_(new_scores) {}

 protected:
  using RankedIndex<T, false>::graph_, RankedIndex<T, false>::index_;

  // Calls begin(rank, score) for each rank, with 0 for one whose new score is already final.
  template <class Key, class Begin>
  __device__ void prepare(const BoxInput<T>& input, const Rule& rule, Begin begin) const {
    this->template rank_and_index<Key>(input, rule);
    for_each_index(graph_.count, [&](int rank) {
      const int row = graph_.rows[rank];
      const State state = graph_.within(rank, rule.top_k) ? graph_.load_state(rank) : kDropped;
      const T score =
          state == kDropped ? static_cast<T>(NAN) : decayed(rule.variant, input.scores[row], 1);
      new_scores_[row] = score;
      begin(rank, state == kUndecided && !isnan(score) ? score : 0);
    });
    grid_barrier();
  }

  // The whole warp calls this. visit(rank, iou) comes on some lane, once for each box that counts.
  template <bool kWide, class Visit>
  __device__ void for_each_neighbour(const Entry<T>& query, const Rule& rule, Visit visit) const {
    RunWalker<T, false> walker(index_, query.box, query.group, lane());
    for (bool searches = true;;) {
      searches = searches && walker.finds_run();
      if (ballot(searches) == 0) return;
      const auto purpose = walker.purpose();
      LoadBalancer<T>::submit(searches ? walker.take_run(kWarp) : Run{}, lane());
      __syncwarp();
      LoadBalancer<T>::for_each_item(
          index_, true, [&](bool is_real, int owner, const Entry<T>& other) {
            const decltype(purpose) its{from_lane(purpose.level, owner),
                                        from_lane(purpose.y, owner),
                                        from_lane<int>(purpose.takes_all_below, owner) != 0};
            if (!is_real || other.rank == query.rank || !(other.group == query.group)) return;
            const T iou = iou_of<kWide>(rule.pair, other.box, query.box);
            if (iou > 0 && its.covers(index_.grid().cell_of(other.box, index_.lowest_level())))
              visit(other.rank, iou);
          });
      __syncwarp();
    }
  }

  T* new_scores_;  // By row.
};

}  // namespace nms::cuda::tuned
