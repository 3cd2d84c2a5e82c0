// Soft-NMS and Matrix NMS. One kernel finds the new scores; greedy NMS at a threshold that nothing
// exceeds then orders and caps the rows by them.
#include <tuple>

#include "algorithms/cuda/tuned/cooperative_launch.cuh"
#include "algorithms/variants/matrix.cuh"
#include "algorithms/variants/soft.cuh"

namespace nms {
Method cuda_tuned();
}

namespace nms::cuda::tuned {
namespace {

template <class T>
__global__ void gather_scores(const T* by_row, Output output) {
  const int place = global_thread();
  if (place < *output.count) static_cast<T*>(output.scores)[place] = by_row[output.rows[place]];
}

template <class T>
class DecayThenOrder {
 public:
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.device = Arena::bytes_for<NewScores>(shape.count) +
                      std::max(Arena::bytes_for<Soft<T>>(shape, rule.pair),  // More than Matrix.
                               greedy().workspace_size(shape, only_ordering(rule)).device)};
  }

  static void run(Call<T> call) {
    const int count = call.input.count;
    if (count == 0) return write_empty_answer(call.output, call.stream);
    Arena arena(call.workspace.device);
    T* const new_scores = NewScores(arena, count).by_row;
    call.workspace.device = arena.rest();
    if (call.rule.variant.kind == RuleKind::matrix) {
      launch_cooperative<Matrix<T>>(call, blocks_for(count), new_scores);
    } else if (call.rule.pair.formula == Formula::wide_quotient) {
      launch_cooperative<Soft<T, std::is_same_v<T, float>>>(call, blocks_for(count), new_scores);
    } else {
      launch_cooperative<Soft<T>>(call, blocks_for(count), new_scores);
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

  static const Implementation<T>& greedy() {
    static const Method method = cuda_tuned();
    return std::get<const Implementation<T>&>(std::tie(method.f32, method.f64));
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
