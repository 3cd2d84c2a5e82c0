// Greedy NMS under any measure and shape: the indexed path, with the measure as its second test.
#include "algorithms/cuda/tuned/indexed.cuh"
#include "algorithms/policies/measured.cuh"

namespace nms::cuda::tuned {
namespace {

// A kernel without the code for Oriented boxes keeps far more of the search in registers.
template <class T>
struct MeasuredCorners : Measured<T> {
  __device__ bool confirms(const Ranks& /*ranks*/, const Entry<T>& higher,
                           const Entry<T>& lower) const {
    return measure_boxes(this->rule, higher.box, lower.box) > 0;
  }
};

template <class T>
struct MeasuredGreedy {
  using Path = Indexed<T, false, Measured<T>>;

  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.device = Arena::bytes_for<MeasuredRows<T>>(shape, rule) +
                      Arena::bytes_for<Path>(shape, rule.pair)};
  }

  static void run(Call<T> call) {
    if (call.input.count == 0) return write_empty_answer(call.output, call.stream);
    drop_redundant_class_cap(call);
    if (call.rule.variant.takes_corners)
      return launch_cooperative<Indexed<T, false, MeasuredCorners<T>>>(call);
    const Measured<T> measure = prepare_measure(call);
    launch_cooperative<Path>(call, measure);
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_measured_greedy() { return make_method<cuda::tuned::MeasuredGreedy>(); }
}  // namespace nms
