// cuda-tuned: one cooperative kernel ranks the rows, lists each box's higher-ranked conflicts from
// a spatial index, decides by dataflow and writes the answer. It never waits for the host.
// Cost: linear in the boxes and their neighbours; memory linear in the boxes, whatever the overlap.
#include <algorithm>

#include "algorithms/cuda/tuned/cell_index.cuh"
#include "algorithms/cuda/tuned/emit.cuh"
#include "algorithms/cuda/tuned/few_rows.cuh"
#include "algorithms/cuda/tuned/rank.cuh"
#include "algorithms/cuda/tuned/resolve.cuh"

namespace nms::cuda::tuned {
namespace {

template <class T>
struct Buffers {
  Buffers(Arena& arena, const Shape& shape, const PairTest<T>& pair)
      : board(arena, shape, pair),
        sort(arena, shape.count, Buckets(arena, shape.count)),
        index(arena, shape.count, pair, sort.buckets),
        few_rows(arena, shape.count, pair) {}

  Board<T> board;
  SortMemory sort;
  CellIndex<T> index;
  FewRows<T> few_rows;
};

template <class T>
struct Job {
  BoxInput<T> input;
  TypedRule<T> rule;
  Output output;
  Buffers<T> buffers;
};

template <class T>
__device__ bool is_crowded(const typename CellIndex<T>::Summary& index, const PairTest<T>& pair) {
  return index.pairs > kCrowdedPairsPerBox * index.boxes + kCrowdedPairAllowance ||
         (pair.threshold < kLowThreshold && index.boxes > kLowThresholdCrowd);
}

// Most inputs take one wave. In a crowd, where the search would be quadratic, a wave decides only
// each image's best ranks, and the few that it keeps strike out most of the rest.
template <class T>
__device__ void decide_in_waves(const Board<T>& board, const CellIndex<T>& index) {
  for (int depth = kFirstWave;; depth *= kWaveGrowth) {
    index.count(board, [&](int rank, const Box<T>&) { return board.states[rank] == kOpen; });
    const int open = index.summary().boxes;
    const bool is_last = depth >= board.count || !is_crowded<T>(index.summary(), board.pair);
    if (!is_last) {
      index.count(board, [&](int rank, const Box<T>&) {
        return board.states[rank] == kOpen && board.within(rank, depth);
      });
    }
    index.fill(board);
    search_open_ranks(board, index, is_last ? kNoLimit : depth, index.summary().boxes,
                      Unblocked::keep);
    resolve(board, index);
    if (is_last) return;

    index.count(board, [&](int rank, const Box<T>& box) {
      return board.states[rank] == kKept && !board.pair.is_inert(box);
    });
    index.fill(board);
    search_open_ranks(board, index, kNoLimit, open, Unblocked::leave_open);
  }
}

template <class T, class Key, bool kFew>
__global__ void __launch_bounds__(kThreads, 1) suppress(const __grid_constant__ Job<T> job) {
  const auto& [board, sort, index, few_rows] = job.buffers;
  if constexpr (kFew) {
    few_rows.template rank_and_list_blockers<Key>(job.input, job.rule, board);
    keep_top_k(board, job.rule.top_k);
    resolve(board, few_rows);
  } else {
    sort.buckets.clear();
    rank_rows<Key>(job.input, job.rule, board, sort);
    keep_top_k(board, job.rule.top_k);
    decide_in_waves(board, index);
  }
  emit<kFew>(board, job.rule, sort, job.output);
}

template <class T>
struct Tuned {
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.device = Arena::bytes_for<Buffers<T>>(shape, rule.pair)};
  }

  static void run(const Call<T>& call) {
    const auto& [input, rule, output, workspace, stream] = call;
    if (input.count == 0) return write_empty_answer(output, stream);
    // One block a multiprocessor always fits; a cooperative launch fails rather than queue one.
    const int blocks = std::min({device_attribute(cudaDevAttrMultiProcessorCount),
                                 ceil_div(input.count, kRowsPerBlock), kThreads});
    Arena arena(workspace.device);
    Job<T> job{input, rule, output, {arena, input.shape(), rule.pair}};
    void* arguments[] = {&job};
    check(cudaLaunchCooperativeKernel(kernel_for(input, blocks), blocks, kThreads, arguments, 0,
                                      stream),
          "launching cuda-tuned");
  }

  static auto kernel_for(const BoxInput<T>& input, int blocks) -> void (*)(Job<T>) {
    const bool few = input.count <= kFewRowsPerBlock * blocks;
    if constexpr (sizeof(T) == sizeof(float)) {
      if (input.images == nullptr) {
        return few ? suppress<T, NarrowKey, true> : suppress<T, NarrowKey, false>;
      }
    }
    return few ? suppress<T, WideKey, true> : suppress<T, WideKey, false>;
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_tuned() { return make_method<cuda::tuned::Tuned>(); }
}  // namespace nms
