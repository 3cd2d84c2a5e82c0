// Matrix NMS: one walk finds each box's largest IoU with a higher rank, and a second its factor.
#pragma once

#include "algorithms/variants/neighbours.cuh"

namespace nms::cuda::tuned {

template <class T>
class Matrix : public Rescoring<T> {
  using Base = Rescoring<T>;
  using Base::graph_, Base::index_, Base::new_scores_;

 public:
  using Rule = typename Base::Rule;

  Matrix(Arena& arena, const Shape& shape, const PairTest<T>& pair, T* new_scores = nullptr)
      : Base(arena, shape, pair, new_scores), largest_(arena.take<T>(shape.count)) {}

  // A row that is already out is passed over, as is then every lower row of its image.
  template <class Key>
  __device__ void run(const BoxInput<T>& input, const Rule& rule, const Output& /*output*/) const {
    this->template prepare<Key>(input, rule, [](int /*rank*/, T /*score*/) {});
    const auto for_each_box = [&](auto step) {
      for (int position = grid_warp(); position < index_.size(); position += grid_warps()) {
        const Entry<T> box = index_.entry_at(position);
        const int row = graph_.rows[box.rank];
        if (!isnan(new_scores_[row])) step(box, row);
      }
    };
    for_each_box([&](const Entry<T>& box, int /*row*/) {
      T largest = 0;
      this->template for_each_neighbour<false>(box, rule, [&](int other, T iou) {
        if (other < box.rank) largest = greater(largest, iou);
      });
      largest = warp_reduce(largest, cg::greater<T>());
      if (lane() == 0) largest_[box.rank] = largest;
    });
    grid_barrier();
    for_each_box([&](const Entry<T>& box, int row) {
      double least = matrix_key(rule.variant, 0, 0);
      this->template for_each_neighbour<false>(box, rule, [&](int other, T iou) {
        if (other < box.rank) least = lesser(least, matrix_key(rule.variant, iou, largest_[other]));
      });
      const double factor = matrix_factor(rule.variant, warp_reduce(least, cg::less<double>()));
      if (lane() == 0) new_scores_[row] = decayed(rule.variant, input.scores[row], factor);
    });
  }

 private:
  T* largest_;  // By rank.
};

}  // namespace nms::cuda::tuned
