// Any measure on the GPU. A policy's kernel indexes the rows' search boxes, and gives each pair
// that passes the pair test to the measure. The measure is chosen at run time, so a new one adds no
// kernel.
#pragma once

#include "algorithms/cuda/tuned/cooperative_launch.cuh"
#include "algorithms/cuda/tuned/ranked_index.cuh"
#include "algorithms/measures/overlap.hpp"

namespace nms::cuda::tuned {

// These are not inlined, or the measure's registers would be taken from the search.
template <class T>
__device__ __noinline__ T measure_boxes(const TypedRule<T>* rule, Box<T> a, Box<T> b) {
  return counted_overlap(*rule, a, b);
}

// A function for each measure, so that none spills registers for another's sake.
template <class Chosen, class T>
__device__ __noinline__ T measure_oriented_by(const TypedRule<T>* rule, const Oriented* a,
                                              const Oriented* b) {
  return counted(*rule, Chosen::overlap(*rule, Oriented(*a), Oriented(*b)));
}

template <class T>
__device__ __noinline__ T measure_oriented(const TypedRule<T>* rule, const Oriented* a,
                                           const Oriented* b) {
  return measures::All::visit(rule->variant.measure, [=](auto measure) {
    return measure_oriented_by<decltype(measure)>(rule, a, b);
  });
}

// The Refinement of cuda/tuned/conflict_graph.cuh.
template <class T>
struct Measured {
  __device__ void bind(const TypedRule<T>& in_use) { rule = &in_use; }

  __device__ T overlap_of_corners(const Entry<T>& a, const Entry<T>& b) const {
    return measure_boxes(rule, a.box, b.box);
  }
  // Rounding makes this depend on the order of the boxes. Two neighbours must agree on their
  // overlap, so the better rank always goes first.
  __device__ T overlap_of_oriented(const Ranks& ranks, int a, int b) const {
    return measure_oriented(rule, oriented + ranks.rows[min(a, b)],
                            oriented + ranks.rows[max(a, b)]);
  }

  __device__ T overlap(const Ranks& ranks, const Entry<T>& a, const Entry<T>& b) const {
    return oriented == nullptr ? overlap_of_corners(a, b)
                               : overlap_of_oriented(ranks, a.rank, b.rank);
  }
  __device__ bool confirms(const Ranks& ranks, const Entry<T>& higher,
                           const Entry<T>& lower) const {
    return overlap(ranks, higher, lower) > 0;
  }

  const Oriented* oriented = nullptr;  // By row. Null where the measure takes corners.
  const TypedRule<T>* rule = nullptr;
};

template <class T>
struct MeasuredRows {
  MeasuredRows(Arena& arena, const Shape& shape, const TypedRule<T>& rule)
      : search_boxes(arena.take<Box<T>>(rule.variant.takes_corners ? 0 : shape.count)),
        oriented(arena.take<Oriented>(rule.variant.takes_corners ? 0 : shape.count)) {}

  Box<T>* search_boxes;
  Oriented* oriented;
};

template <class T>
__global__ void prepare_rows(BoxInput<T> input, TypedRule<T> rule, MeasuredRows<T> rows) {
  const int row = global_thread();
  if (row >= input.rows_in_use()) return;
  const MeasuredRow<T> measured(rule, input, row);
  rows.search_boxes[row] = measured.search_box;
  rows.oriented[row] = measured.oriented;
}

// Points the call at its search boxes, which take Arena::bytes_for<MeasuredRows<T>> of its
// workspace.
template <class T>
Measured<T> prepare_measure(Call<T>& call) {
  if (call.rule.variant.takes_corners) return {};
  Arena arena(call.workspace.device);
  const MeasuredRows<T> rows(arena, call.input.shape(), call.rule);
  launch_per_row(prepare_rows<T>, call.input.count, call.stream, call.input, call.rule, rows);
  call.input.boxes = rows.search_boxes;
  call.workspace.device = arena.rest();
  return {rows.oriented};
}

}  // namespace nms::cuda::tuned
