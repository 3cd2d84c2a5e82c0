// Merging, fusion and owners. One kernel forms the clusters, and lists their leaders unless the new
// scores change their order. It never waits for the host.
#include "algorithms/policies/clustering.cuh"
#include "algorithms/policies/new_scores.cuh"

namespace nms::cuda::tuned {
namespace {

__global__ void disown_unlisted(std::int32_t* owners, int count) {
  if (const int row = global_thread(); row < count) disown_if_unlisted(owners, row);
}

template <class T>
void form_clusters(Call<T>& call, const MergedRows<T>& merged) {
  // float64 is rare, so it does without a kernel of its own.
  if constexpr (std::is_same_v<T, float>) {
    using Inline = MeasuredInline<T>;
    if (Inline::takes(call.rule))
      return launch_cooperative<ClusterPath<T, Inline>>(call, Inline(), merged);
  }
  const Measured<T> measure = prepare_measure(call);
  launch_cooperative<ClusterPath<T, Measured<T>>>(call, measure, merged);
}

template <class T>
struct ClusterThenList {
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.device = Arena::bytes_for<MergedRows<T>>(shape.count) +
                      Arena::bytes_for<MeasuredRows<T>>(shape, rule) +
                      std::max(Arena::bytes_for<ClusterPath<T, Measured<T>>>(shape, rule.pair),
                               ordering_bytes(shape, rule))};
  }

  static void run(Call<T> call) {
    const int count = call.input.count;
    if (count == 0) return write_empty_answer(call.output, call.stream);
    drop_redundant_class_cap(call);
    // A GPU method cannot refuse a negative score, which is no weight, so its row takes no part.
    if (fuses(call.rule) && call.rule.score_min < 0) {
      call.rule.has_score_min = false;
      call.rule.score_min = 0;
    }
    Arena arena(call.workspace.device);
    MergedRows<T> merged(arena, count);
    call.workspace.device = arena.rest();
    merged.given_boxes = call.input.boxes;
    merged.owners = call.output.owners;
    if (merged.owners != nullptr) {
      static_assert(kNoOwner == -1);
      check(cudaMemsetAsync(merged.owners, 0xFF, count * sizeof *merged.owners, call.stream),
            "clearing the owners");
    }

    form_clusters(call, merged);
    if (call.rule.reorders()) list_by_new_scores(call, merged.scores);
    gather_listed<T>(call, merged.scores, merged.boxes);
    if (merged.owners != nullptr)
      launch_per_row(disown_unlisted, count, call.stream, merged.owners, count);
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_merging() { return make_method<cuda::tuned::ClusterThenList>(); }
}  // namespace nms
