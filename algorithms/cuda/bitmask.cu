// cuda-bitmask: the method of Faster R-CNN and ChainerCV. Blocks of 64 threads each fill a
// 64 x 64 tile of an overlap mask, which goes to the host to be walked in rank order.
// Cost: boxes^2 / 2 tests, and as many bits of memory and of transfer.
#include <algorithm>

#include "algorithms/cuda/steps/bitmask_layout.hpp"
#include "algorithms/cuda/steps/launch.cuh"
#include "algorithms/cuda/steps/ranked_rows.cuh"

namespace nms::cuda {
namespace {

constexpr int kTile = BitmaskLayout::kTile;
constexpr int kMaxGridRows = 65535;

// blockIdx.x is the row of tiles; blockIdx.y counts columns from the diagonal.
template <class T, class Pair>
__global__ void fill_mask(RankedView<T> ranked, Pair pair, BitmaskLayout layout,
                          std::uint64_t* mask) {
  __shared__ Box<T> boxes[kTile];
  __shared__ Group groups[kTile];
  const int tile = blockIdx.x;
  const int rank = tile * kTile + threadIdx.x;

  for (int column = blockIdx.y; column < layout.width(tile); column += gridDim.y) {
    const int first = (tile + column) * kTile;
    const int size = min(kTile, layout.ranks - first);
    if (threadIdx.x < size) {
      boxes[threadIdx.x] = ranked.boxes[first + threadIdx.x];
      groups[threadIdx.x] = ranked.groups[first + threadIdx.x];
    }
    __syncthreads();

    std::uint64_t word = 0;
    if (rank < layout.ranks) {
      const Box<T> box = ranked.boxes[rank];
      const Group group = ranked.groups[rank];
      for (int i = column == 0 ? threadIdx.x + 1 : 0; i < size; ++i) {
        if (groups[i] == group && pair.conflict(box, boxes[i])) word |= std::uint64_t{1} << i;
      }
    }
    mask[layout.first_word(rank) + column] = word;
    __syncthreads();
  }
}

template <class T>
struct Bitmask {
  // The filters' effect is unknown before the call, so this is the mask of all that may pass.
  static BitmaskLayout largest_layout(const Shape& shape, const TypedRule<T>& rule) {
    const int longest_image = std::min({shape.count, shape.longest_image, rule.top_k});
    return {shape.has_images ? shape.count : longest_image, longest_image};
  }

  struct HostBuffers {
    HostBuffers(Arena& arena, const BitmaskLayout& layout)
        : summary(arena.take<RankSummary>(1)),
          alive(arena.take<bool>(layout.ranks)),
          removed(arena.take<std::uint64_t>(layout.tiles)) {}
    RankSummary* summary;
    bool* alive;
    std::uint64_t* removed;
  };

  // It comes last in each workspace, since the real counts decide its size.
  struct Mask {
    Mask(Arena& arena, const BitmaskLayout& layout)
        : words(arena.take<std::uint64_t>(layout.words())) {}
    std::uint64_t* words;
  };

  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    const BitmaskLayout layout = largest_layout(shape, rule);
    const std::size_t mask = Arena::bytes_for<Mask>(layout);
    return {Arena::bytes_for<HostBuffers>(layout) + mask,
            Arena::bytes_for<RankedRows<T>>(shape.count) + mask};
  }

  static void run(const Call<T>& call) {
    const auto& [input, rule, output, workspace, stream] = call;
    if (input.count == 0) return write_empty_answer(output, stream);
    BitmaskLayout layout = largest_layout(input.shape(), rule);
    Arena device_arena(workspace.device);
    Arena host_arena(workspace.host);
    RankedRows<T> rows(device_arena, input.count);
    const HostBuffers host(host_arena, layout);
    const RankedView<T>& ranked = rows.view();

    // An extra wait pays only where the real counts can make the mask much smaller.
    rows.rank(call);
    if (input.images != nullptr || input.device_count != nullptr || rule.has_score_min) {
      copy_async(host.summary, ranked.summary, 1, stream);
      wait_for(stream);
      layout = {host.summary->end, host.summary->longest_image};
    }
    if (layout.ranks == 0) return write_empty_answer(output, stream);
    const Mask device_mask(device_arena, layout);
    const Mask host_mask(host_arena, layout);

    with_simplest(rule.pair, [&]<class Pair>(const Pair& pair) {
      launch(fill_mask<T, Pair>, dim3(layout.tiles, std::min(layout.band, kMaxGridRows)), kTile,
             call.stream, ranked, pair, layout, device_mask.words);
    });
    copy_async(host_mask.words, device_mask.words, layout.words(), stream);
    copy_async(host.alive, ranked.alive, layout.ranks, stream);
    wait_for(stream);

    walk_bitmask(layout, host_mask.words, host.removed, host.alive);
    copy_async(ranked.alive, host.alive, layout.ranks, stream);
    rows.emit(call);
  }
};

}  // namespace
}  // namespace nms::cuda

namespace nms {
Method cuda_bitmask() { return make_method<cuda::Bitmask>(); }
}  // namespace nms
