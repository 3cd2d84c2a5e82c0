// The neighbour search. For each query box it reads the nearby cells of the index, and finds the
// blockers among their boxes.
#pragma once

#include "algorithms/cuda/tuned/conflict_graph.cuh"
#include "algorithms/cuda/tuned/load_balancer.cuh"
#include "algorithms/cuda/tuned/run_walker.cuh"

namespace nms::cuda::tuned {

enum class Search {
  list,      // Lists every blocker, without loading its state.
  relist,    // Lists the undecided blockers. A kept one drops the rank.
  suppress,  // The index holds only kept boxes. Any blocker drops the rank.
};

inline constexpr int kNoRank = -1;

// For each query of the block: how many blockers have been found, and the best rank among them.
struct BlockerCounts {
  static constexpr int kSuppressed = -1;

  int found[kWarpsPerBlock * kLargestBatch<float>];
  int best[kWarpsPerBlock * kLargestBatch<float>];
  int batches_taken;
};

// is_real is false on a lane that only pads the warp.
template <Search kSearch, class T, bool kPlain, class Refinement>
__device__ void test_pair(const SearchGraph<T, kPlain, Refinement>& graph, int query_index,
                          const Entry<T>& query, const Entry<T>& other, bool is_real,
                          bool is_warp_scope) {
  const auto verdict = graph.test.screen(other.box, query.box);
  if (!(is_real & verdict.is_possible & (other.rank < query.rank) &
        (other.group.image == query.group.image) & (other.group.label == query.group.label))) {
    return;
  }
  if (!verdict.is_certain && !graph.test.exceeded_by(other.box, query.box)) return;
  if (!graph.refinement.confirms(graph, other, query)) return;
  const State state = kSearch == Search::list       ? kUndecided
                      : kSearch == Search::suppress ? kKept
                                                    : graph.load_state(other.rank);
  if (state == kDropped) return;
  BlockerCounts& counts = in_shared_memory<BlockerCounts>();
  atomicMin(&counts.best[query_index], state == kKept ? BlockerCounts::kSuppressed : other.rank);
  if (state == kKept) return;
  const unsigned slot = 1 + atomicAdd(&counts.found[query_index], 1);
  graph.add_blocker(query.rank, slot, other.rank, is_warp_scope);
}

// Searches for `batch` queries at once, a power of two, and stores their new states. Lane l passes
// query l % batch, or one with kNoRank. With warp scope, each warp tests its own candidates.
// Otherwise the whole block must call this, and its warps share all their candidates.
template <Search kSearch, class T, bool kPlain, class Refinement>
__device__ void search_batch(const SearchGraph<T, kPlain, Refinement>& graph,
                             const CellIndex<T, kPlain>& index, const Entry<T>& query, int batch,
                             bool is_warp_scope) {
  Entry<T>* const queries = in_step_memory<Entry<T>[kWarpsPerBlock * kLargestBatch<T>]>();
  BlockerCounts& counts = in_shared_memory<BlockerCounts>();
  const int own = warp_in_block() * kLargestBatch<T> + (lane() & (batch - 1));
  if (lane() < batch) {
    queries[own] = query;
    counts.found[own] = 0;
    counts.best[own] = kNoLimit;
  }

  const auto test = [&](bool is_real, int query_index, const Entry<T>& other) {
    test_pair<kSearch>(graph, query_index, Entry<T>(queries[query_index]), other, is_real,
                       is_warp_scope);
  };
  const int batch_shift = __ffs(batch) - 1;
  RunWalker<T, kPlain> walker(index, query.box, query.group, lane() >> batch_shift);
  bool searches = query.rank != kNoRank;
  for (Run rest{};;) {
    if (rest.size == 0) searches = searches && walker.finds_run();
    __syncwarp();
    if (rest.size == 0 && searches) rest = walker.take_run(kWarp >> batch_shift);

    // A search that a kept blocker can end takes a long run in pieces, and checks after each.
    const Run run{rest.begin, kSearch == Search::list ? rest.size : min(rest.size, kLongestPiece)};
    rest = {rest.begin + run.size, rest.size - run.size};
    LoadBalancer<T>::submit(run, own);
    __syncwarp();
    if (is_warp_scope ? ballot(searches) == 0 : !__syncthreads_or(searches)) break;
    LoadBalancer<T>::for_each_item(index, is_warp_scope, test);
    is_warp_scope ? __syncwarp() : __syncthreads();
    if (kSearch != Search::list && counts.best[own] == BlockerCounts::kSuppressed) {
      searches = false;
      rest = {};
    }
  }

  if (const int rank = lane() < batch ? queries[own].rank : kNoRank; rank != kNoRank) {
    if (counts.best[own] == BlockerCounts::kSuppressed) {
      graph.store_state(rank, kDropped);
    } else if (kSearch != Search::suppress) {
      graph.close_list(rank, counts.found[own], counts.best[own]);
    }
  }
  __syncwarp();
}

template <class T>
__device__ int batch_for(int boxes) {
  return min(1 << (32 - __clz(max(boxes, 1) - 1)), kLargestBatch<T>);
}

// Searches for query_at(0) to query_at(count - 1). Ends with a grid barrier.
template <Search kSearch, class T, bool kPlain, class Refinement, class QueryAt>
__device__ void search_each(const SearchGraph<T, kPlain, Refinement>& graph,
                            const CellIndex<T, kPlain>& index, int count, QueryAt query_at) {
  // With few queries for each warp, one in a dense place would hold up the grid, so the block
  // shares the work. With many, warps work alone: they then hide each other's memory latency.
  const int share = ceil_div(count, grid_warps());
  const bool is_warp_scope = share > kMaxSharedSearches;
  const int batch = batch_for<T>(is_warp_scope ? share / kBatchesPerWarp : share);
  int& batches_taken = in_shared_memory<BlockerCounts>().batches_taken;
  if (thread_in_block() == 0) batches_taken = kWarpsPerBlock;
  __syncthreads();
  // In block scope a batch has block barriers, so all warps must make the same number of trips.
  for (int task = warp_in_block();
       (is_warp_scope ? task : task & -kWarpsPerBlock) * batch * gridDim.x < count;) {
    const int own = (task * gridDim.x + blockIdx.x) * batch + (lane() & (batch - 1));
    search_batch<kSearch>(graph, index, own < count ? query_at(own) : Entry<T>{.rank = kNoRank},
                          batch, is_warp_scope);
    task = is_warp_scope ? from_lane(lane() == 0 ? atomicAdd(&batches_taken, 1) : 0, 0)
                         : task + kWarpsPerBlock;
  }
  grid_barrier();
}

}  // namespace nms::cuda::tuned
