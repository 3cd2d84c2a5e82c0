// The neighbour search. For each query box it reads the nearby cells of the index, and finds the
// conflicts among their boxes.
#pragma once

#include "algorithms/cuda/tuned/batch_walk.cuh"
#include "algorithms/cuda/tuned/conflict_graph.cuh"
#include "algorithms/cuda/tuned/grid_barrier.cuh"

namespace nms::cuda::tuned {

enum class Search {
  // Puts the higher rank of each conflict on the lower one's list. A pair is found from one side,
  // so it is sure to be found only if both boxes are queries.
  list,
  relist,    // Lists the query's undecided blockers, and ends at a kept one.
  probe,     // Ends at any blocker. Otherwise it finds 0 only if no box is in conflict.
  suppress,  // The query is kept. Drops every lower-ranked box in conflict with it.
};

// Adds each rank that is not kNoRank, or the query's, to the other's list. The atomics all go out
// before any answer is awaited.
template <int kCount, class T>
__device__ void list_blockers(const ConflictGraph& graph, Lists lists, const Entry<T>& query,
                              Chunk chunk, const int (&ranks)[kCount]) {
  const auto position_of_lower = [&](int k) {
    return ranks[k] < query.rank ? query.position : chunk.position(k);
  };
  int slots[kCount];
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    slots[k] = kNoLimit;
    if (ranks[k] == kNoRank) continue;
    ListHead& head = graph.heads[position_of_lower(k)];
    slots[k] = atomicAdd(&head.count, 1);
    atomicMin(&head.best, min(ranks[k], query.rank));
  }
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    if (slots[k] < lists.slots)
      lists.at(position_of_lower(k), slots[k]) = min(ranks[k], query.rank);
  }
}

// Tests one query against a chunk's entries. Their loads wait for memory together, and they share
// the cost of finding the query.
template <Search kSearch, class T, bool kPlain, class Refinement>
__device__ void test_chunk(const SearchGraph<T, kPlain, Refinement>& graph,
                           const CellIndex<T, kPlain>& index, Lists lists, const Entry<T>& query,
                           Chunk chunk, int& findings) {
  constexpr int kCount = kEntriesPerChunk<T, Refinement>;
  Entry<T> others[kCount];
#pragma unroll
  for (int k = 0; k < kCount; ++k) others[k] = index.entry_at(chunk.position(k));
  // Without this barrier and branch, the compiler puts off some loads until the first have come.
  __syncwarp();
  if (!chunk.is_real) return;

  int ranks[kCount];  // Of the entries in conflict, and otherwise kNoRank.
  bool is_doubtful = false;
  bool sees_lower = false;
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    const Entry<T>& other = others[k];
    const auto verdict = graph.test.screen(other.box, query.box);
    const bool is_near = verdict.is_possible & (other.group.image == query.group.image) &
                         (other.group.label == query.group.label);
    const bool matters = is_near & (kSearch == Search::list       ? other.rank != query.rank
                                    : kSearch == Search::suppress ? other.rank > query.rank
                                                                  : other.rank < query.rank);
    ranks[k] = matters ? other.rank : kNoRank;
    is_doubtful |= matters & (kIsRefined<Refinement> | !verdict.is_certain);
    sees_lower |= is_near & (other.rank > query.rank);
  }
  if (is_doubtful) {
    // A near tie is rare, so its entries are loaded again instead of being held in registers.
    unsigned passes = 0;
#pragma unroll 1
    for (int k = 0; k < kCount; ++k) {
      const Entry<T> other = kCount == 1 ? others[0] : index.entry_at(chunk.position(k));
      const bool is_higher = other.rank < query.rank;
      if (graph.conflict(Entry<T>(is_higher ? other : query), Entry<T>(is_higher ? query : other)))
        passes |= 1U << k;
    }
#pragma unroll
    for (int k = 0; k < kCount; ++k) ranks[k] = has_bit(passes, k) ? ranks[k] : kNoRank;
  }

  bool is_blocked = false;
#pragma unroll
  for (int& rank : ranks) {
    if (rank == kNoRank) continue;
    if constexpr (kSearch == Search::suppress) graph.store_state(rank, kDropped);
    if constexpr (kSearch == Search::probe) is_blocked = true;
    if constexpr (kSearch == Search::relist) {
      const State state = graph.load_state(rank);
      is_blocked |= state == kKept;
      if (state != kUndecided) rank = kNoRank;
    }
  }
  if (is_blocked) {
    atomicMin(&findings, kBlocked);
  } else if (kSearch == Search::probe && sees_lower) {
    atomicOr(&findings, 1);
  }
  if constexpr (kSearch == Search::list || kSearch == Search::relist)
    list_blockers(graph, lists, query, chunk, ranks);
}

// Searches for the warp's queries, as walk_batch() describes.
template <Search kSearch, class T, bool kPlain, class Refinement>
__device__ int search_batch(const SearchGraph<T, kPlain, Refinement>& graph,
                            const CellIndex<T, kPlain>& index, int batch, bool is_warp_scope) {
  constexpr Walk kWalk = kSearch == Search::list       ? Walk::ahead
                         : kSearch == Search::suppress ? Walk::whole
                                                       : Walk::until_blocked;
  const Lists lists = graph.lists_for(index.size());
  return walk_batch<kWalk, kEntriesPerChunk<T, Refinement>>(
      index, batch, is_warp_scope, [&](Chunk chunk, int query, int& findings) {
        test_chunk<kSearch>(graph, index, lists, Entry<T>(block_queries<T>()[query]), chunk,
                            findings);
      });
}

// Searches for query_of(0) to query_of(batch - 1), and drops those whose search ends at a blocker.
template <Search kSearch, class T, bool kPlain, class Refinement, class QueryOf>
__device__ void search_and_drop(const SearchGraph<T, kPlain, Refinement>& graph,
                                const CellIndex<T, kPlain>& index, int batch, bool is_warp_scope,
                                QueryOf query_of) {
  if (lane() < batch) own_query<T>(batch) = query_of(lane());
  const int found = search_batch<kSearch>(graph, index, batch, is_warp_scope);
  if (kSearch != Search::list && lane() < batch && is_blocked(found))
    graph.store_state(own_query<T>(batch).rank, kDropped);
  __syncwarp();
}

struct BatchesTaken {
  int count;
};

// Does that for query_at(0) to query_at(count - 1). Ends with a grid barrier.
template <Search kSearch, class T, bool kPlain, class Refinement, class QueryAt>
__device__ void search_each(const SearchGraph<T, kPlain, Refinement>& graph,
                            const CellIndex<T, kPlain>& index, int count, QueryAt query_at) {
  // With few queries for each warp, one in a dense place would hold up the grid, so the block
  // shares the work. With many, warps work alone: they then hide each other's memory latency.
  const bool is_warp_scope = count > kMaxSharedSearches * grid_warps();
  const int batch =
      batch_for<T>(count, is_warp_scope ? kBatchesPerWarp * grid_warps() : grid_warps());
  int& batches_taken = in_shared_memory<BatchesTaken>().count;
  if (is_warp_scope) {
    if (thread_in_block() == 0) batches_taken = kWarpsPerBlock;
    __syncthreads();
  }
  // In block scope a batch has block barriers, so all warps must make the same number of trips.
  for (int task = warp_in_block();
       (is_warp_scope ? task : task & -kWarpsPerBlock) * batch * gridDim.x < count;) {
    search_and_drop<kSearch>(graph, index, batch, is_warp_scope, [&](int i) {
      const int own = (task * gridDim.x + blockIdx.x) * batch + i;
      return own < count ? query_at(own) : Entry<T>{.rank = kNoRank};
    });
    task = is_warp_scope ? from_lane(lane() == 0 ? atomicAdd(&batches_taken, 1) : 0, 0)
                         : task + kWarpsPerBlock;
  }
  grid_barrier();
}

}  // namespace nms::cuda::tuned
