// Rotated NMS. The indexed path runs on the axis-aligned bounding boxes at a threshold of 0. Each
// pair of bounding boxes that intersect is then tested by the rotated boxes' own IoU.
#include "algorithms/cuda/tuned/cooperative_launch.cuh"
#include "algorithms/cuda/tuned/indexed.cuh"
#include "algorithms/variants/formulas.hpp"

namespace nms::cuda::tuned {
namespace {

template <class T>
struct ByRotatedIou {
  // Not inlined, or its registers would be taken from the search.
  __device__ __noinline__ bool confirms_rows(int higher, int lower) const {
    return conflict_by_rotated_iou(variant, exact[higher], exact[lower]);
  }
  __device__ bool confirms(const Ranks& ranks, const Entry<T>& higher,
                           const Entry<T>& lower) const {
    return confirms_rows(ranks.rows[higher.rank], ranks.rows[lower.rank]);
  }

  TypedVariant<T> variant;
  const Oriented* exact;
};

template <class T>
struct RotatedRows {
  RotatedRows(Arena& arena, int count)
      : bounding_boxes(arena.take<Box<T>>(count)), exact(arena.take<Oriented>(count)) {}

  Box<T>* bounding_boxes;
  Oriented* exact;
};

template <class T>
__global__ void prepare_rotated(BoxInput<T> input, TypedRule<T> rule, RotatedRows<T> rows) {
  const int row = global_thread();
  if (row >= input.count) return;
  const RotatedRow<T> rotated(rule, input, row);
  rows.bounding_boxes[row] = rotated.bounding_box;
  rows.exact[row] = rotated.exact;
}

template <class T>
struct Rotated {
  using Path = Indexed<T, false, ByRotatedIou<T>>;

  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.device = Arena::bytes_for<RotatedRows<T>>(shape.count) +
                      Arena::bytes_for<Path>(shape, rule.pair)};
  }

  static void run(Call<T> call) {
    const int count = call.input.count;
    if (count == 0) return write_empty_answer(call.output, call.stream);
    Arena arena(call.workspace.device);
    const RotatedRows<T> rows(arena, count);
    launch_per_row(prepare_rotated<T>, count, call.stream, call.input, call.rule, rows);
    call.input.boxes = rows.bounding_boxes;
    call.workspace.device = arena.rest();
    drop_redundant_class_cap(call);
    launch_cooperative<Path>(call, blocks_for(count),
                             ByRotatedIou<T>{call.rule.variant, rows.exact});
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_rotated() { return make_method<cuda::tuned::Rotated>(); }
}  // namespace nms
