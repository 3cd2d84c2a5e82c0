// Greedy NMS under any measure and shape: the indexed path, with the measure as its second test.
#include "algorithms/cuda/tuned/indexed.cuh"
#include "algorithms/policies/measured.cuh"

namespace nms::cuda::tuned {
namespace {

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
    const Measured<T> measure = prepare_measure(call);
    launch_cooperative<Path>(call, measure);
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_measured_greedy() { return make_method<cuda::tuned::MeasuredGreedy>(); }
}  // namespace nms
