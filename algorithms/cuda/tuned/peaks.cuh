// Thins out a crowd, where listing every box's blockers would be quadratic. It is one round of
// Luby's algorithm for independent sets, with the ranks as priorities.
//
// A peak is a box that beats every box in conflict with it. Only peaks read their whole
// neighbourhood. Any other box stops at the first that beats it, and most find one among the 32
// entries that their warp holds.
#pragma once

#include "algorithms/cuda/tuned/search.cuh"

namespace nms::cuda::tuned {

template <class Key>
inline constexpr Key kNoKey = ~Key{0};

// Greedy NMS among the warp's entries, by rising unsigned key. An entry that loses is no peak. A
// lane with kNoKey takes no part, and equal keys do not beat each other.
template <class T, class Key, class Conflict>
__device__ bool wins_in_warp(const Entry<T>& own, Key key, Conflict conflict) {
  for (bool wins = false;;) {
    const Key best = warp_reduce(key, cg::less<Key>());
    if (best == kNoKey<Key>) return wins;
    const Entry<T> winner = shuffled(own, __ffs(static_cast<int>(ballot(key == best))) - 1);
    wins |= key == best;
    if (key == best || (key != kNoKey<Key> && winner.group == own.group && conflict(winner, own)))
      key = kNoKey<Key>;
  }
}

// Positions in the index that a block is to search for.
class BlockQueue {
 public:
  // `memory` has an int for each entry of the index, and a warp's worth more.
  __device__ explicit BlockQueue(int* memory) : memory_(memory) {
    if (thread_in_block() == 0) size() = 0;
    __syncthreads();
  }

  __device__ void add(int position) const { at(atomicAdd(&size(), 1)) = position; }

  // Empties the queue into the block's queries. For each batch, the whole block calls search(batch,
  // position), which may add that position again. A lane's position is that of its query if it is
  // the query's first lane, and otherwise kNotInserted.
  template <class T, bool kPlain, class SearchBatch>
  __device__ void for_each_batch(const CellIndex<T, kPlain>& index, SearchBatch search) const {
    __syncthreads();
    const int count = size();
    __syncthreads();
    if (thread_in_block() == 0) size() = 0;  // A search has barriers before it adds.
    const int batch = batch_for<T>(count, kWarpsPerBlock);
    for (int first = 0; first < count; first += batch * kWarpsPerBlock) {
      const int own = first + warp_in_block() * batch + lane();
      const int position = lane() < batch && own < count ? at(own) : kNotInserted;
      if (lane() < batch) {
        own_query<T>(batch) =
            position != kNotInserted ? index.entry_at(position) : Entry<T>{.rank = kNoRank};
      }
      search(batch, position);
    }
  }

 private:
  struct Shared {
    int size;
  };

  __device__ static int& size() { return in_shared_memory<Shared>().size; }

  // A block's part of the memory lies where its part of the index does.
  __device__ int& at(int i) const {
    return memory_[(i / kWarp * gridDim.x + blockIdx.x) * kWarp + i % kWarp];
  }

  int* memory_;
};

// Queues the entries that win in their warps by key_of(entry).
template <class T, bool kPlain, class KeyOf, class Conflict>
__device__ BlockQueue likely_peaks(const CellIndex<T, kPlain>& index, int* memory, KeyOf key_of,
                                   Conflict conflict) {
  const BlockQueue queue(memory);
  for (int first = grid_warp() * kWarp; first < index.size(); first += grid_warps() * kWarp) {
    const int position = min(first + lane(), index.size() - 1);
    const Entry<T> entry = index.entry_at(position);
    const auto key = position == first + lane() ? key_of(entry) : kNoKey<decltype(key_of(entry))>;
    if (wins_in_warp(entry, key, conflict)) queue.add(position);
  }
  return queue;
}

// Keeps the peaks, and drops their neighbours. The index must hold every box that is not dropped
// and has not yet suppressed its neighbours. It uses the memory of the lists. Ends with a grid
// barrier.
template <class T, bool kPlain, class Refinement>
__device__ void keep_peaks(const SearchGraph<T, kPlain, Refinement>& graph,
                           const CellIndex<T, kPlain>& index) {
  const BlockQueue queue = likely_peaks(
      index, graph.list_memory,
      [](const Entry<T>& entry) { return static_cast<unsigned>(entry.rank); },
      [&](const Entry<T>& higher, const Entry<T>& lower) {
        const auto verdict = graph.test.screen(higher.box, lower.box);
        return verdict.is_possible &&
               (kIsRefined<Refinement> ? graph.conflict(higher, lower) : verdict.is_certain);
      });
  queue.for_each_batch(index, [&](int batch, int position) {
    const int found = search_batch<Search::probe>(graph, index, batch, false);
    if (position == kNotInserted || is_blocked(found)) return;
    graph.store_state(own_query<T>(batch).rank, kKept);
    if (found > 0) queue.add(position);
  });
  queue.for_each_batch(index, [&](int batch, int /*position*/) {
    search_batch<Search::suppress>(graph, index, batch, false);
  });
  grid_barrier();
}

}  // namespace nms::cuda::tuned
