// cuda-tuned for plain greedy NMS: a kernel ranks the rows, finds each box's higher-ranked
// conflicts, resolves them and writes the answer. It never waits for the host. tuned/README.md maps
// its files and phases. Cost: linear in the boxes and their neighbours in a grid; memory linear,
// whatever the overlap.
#include <algorithm>

#include "algorithms/cuda/steps/choice.hpp"
#include "algorithms/cuda/tuned/paths.cuh"

namespace nms::cuda::tuned {
namespace {

template <class T>
struct Tuned {
  // Enough for any path, since the choice depends on the device.
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    const std::size_t uncapped = std::max(Arena::bytes_for<Tiled<T, true>>(shape, rule.pair),
                                          Arena::bytes_for<Indexed<T, true>>(shape, rule.pair));
    return {.device = bytes_with_capped(uncapped, shape, rule)};
  }

  static void run(Call<T> call) {
    drop_redundant_class_cap(call);
    const auto& [input, rule, output, workspace, stream] = call;
    if (input.count == 0) return write_empty_answer(output, stream);
    is_plain(input, rule) ? launch_path<true>(call) : launch_path<false>(call);
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_plain_greedy() { return cuda::unless_unprunable(make_method<cuda::tuned::Tuned>()); }
}  // namespace nms
