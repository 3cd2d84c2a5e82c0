// Soft-NMS and Matrix NMS. One kernel finds the new scores; greedy NMS at a threshold that nothing
// exceeds then orders and caps the rows by them.
#include "algorithms/policies/matrix.cuh"
#include "algorithms/policies/soft.cuh"

namespace nms {
Method cuda_plain_greedy();
}

namespace nms::cuda::tuned {
namespace {

template <class T>
__global__ void gather_scores(const T* by_row, TypedOutput<T> output) {
  const int place = global_thread();
  if (place < *output.count) output.scores[place] = by_row[output.rows[place]];
}

template <class T>
class DecayThenOrder {
 public:
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.device = Arena::bytes_for<NewScores>(shape.count) +
                      Arena::bytes_for<MeasuredRows<T>>(shape, rule) +
                      std::max({Arena::bytes_for<Soft<T, Unrefined>>(shape, rule.pair),
                                Arena::bytes_for<Matrix<T, Unrefined>>(shape, rule.pair),
                                greedy().workspace_size(shape, only_ordering(rule)).device})};
  }

  static void run(Call<T> call) {
    const int count = call.input.count;
    if (count == 0) return write_empty_answer(call.output, call.stream);
    Arena arena(call.workspace.device);
    T* const new_scores = NewScores(arena, count).by_row;
    call.workspace.device = arena.rest();
    // OpenCV's float64 test would slow the plain kernels by 5 to 10%, so Measured applies it.
    if (call.rule.variant.is_box_iou && call.rule.pair.formula == Formula::quotient) {
      rescore(call, new_scores, Unrefined());
    } else {
      const Measured<T> measure = prepare_measure(call);
      rescore(call, new_scores, measure);
    }

    call.input.scores = new_scores;
    call.rule = only_ordering(call.rule);
    greedy().run(call);
    if (call.output.scores != nullptr)
      launch_per_row(gather_scores<T>, count, call.stream, new_scores, call.output);
  }

 private:
  struct NewScores {
    NewScores(Arena& arena, int count) : by_row(arena.take<T>(count)) {}
    T* by_row;
  };

  template <class Refinement>
  static void rescore(const Call<T>& call, T* new_scores, Refinement refinement) {
    call.rule.variant.policy == Policy::matrix
        ? launch_cooperative<Matrix<T, Refinement>>(call, new_scores, refinement)
        : launch_cooperative<Soft<T, Refinement>>(call, new_scores, refinement);
  }

  static const TypedMethod<T>& greedy() {
    static const Method method = cuda_plain_greedy();
    return method.in_precision<T>();
  }

  static TypedRule<T> only_ordering(const TypedRule<T>& rule) {
    nms::Rule ordering;  // nvcc 12.0 fails on designated initialisers that skip a member.
    ordering.iou_threshold = 1;
    ordering.max_per_class = rule.max_per_class;
    ordering.max_out = rule.max_out;
    ordering.convention.higher_row_first = rule.ties.higher_row_first;
    return TypedRule<T>(ordering);
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_decaying() { return make_method<cuda::tuned::DecayThenOrder>(); }
}  // namespace nms
