// DIoU-NMS. A pair that it suppresses is one that greedy NMS would, so the greedy path finds and
// resolves the pairs, and each is confirmed by its centres' distance.
#include "algorithms/cuda/tuned/cooperative_launch.cuh"
#include "algorithms/cuda/tuned/indexed.cuh"
#include "algorithms/variants/formulas.hpp"

namespace nms::cuda::tuned {
namespace {

template <class T>
struct ByDistance {
  // Not inlined, or its registers would be taken from the search.
  __device__ __noinline__ bool confirms_boxes(Box<T> higher, Box<T> lower) const {
    return conflict_by_distance(variant, pair, higher, lower);
  }
  __device__ bool confirms(const Ranks& /*ranks*/, const Entry<T>& higher,
                           const Entry<T>& lower) const {
    return confirms_boxes(higher.box, lower.box);
  }

  TypedVariant<T> variant;
  PairTest<T> pair;
};

template <class T>
struct Diou {
  using Path = Indexed<T, false, ByDistance<T>>;

  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.device = Arena::bytes_for<Path>(shape, rule.pair)};
  }

  static void run(Call<T> call) {
    if (call.input.count == 0) return write_empty_answer(call.output, call.stream);
    drop_redundant_class_cap(call);
    launch_cooperative<Path>(call, blocks_for(call.input.count),
                             ByDistance<T>{call.rule.variant, call.rule.pair});
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_diou() { return make_method<cuda::tuned::Diou>(); }
}  // namespace nms
