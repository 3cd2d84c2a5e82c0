// A peak is a box that beats every box in conflict with it. Most other boxes are beaten by one of
// the 32 entries that their warp holds. This finds the rest, which need a search.
#pragma once

#include <type_traits>

#include "algorithms/cuda/tuned/batch_walk.cuh"

namespace nms::cuda::tuned {

template <class Key>
inline constexpr Key kNoKey = ~Key{0};

// For keys that never tie.
struct NoTies {
  template <class Entry>
  __device__ int operator()(const Entry& /*entry*/) const {
    return 0;
  }
};

// Greedy NMS among the warp's entries, by rising unsigned key and then by rising tie_of(entry). An
// entry that loses is no peak. A lane with kNoKey takes no part.
template <class T, class Key, class Conflict, class TieOf = NoTies>
__device__ bool wins_in_warp(const Entry<T>& own, Key key, Conflict conflict, TieOf tie_of = {}) {
  for (bool wins = false;;) {
    const Key best = warp_reduce(key, cg::less<Key>());
    if (best == kNoKey<Key>) return wins;
    unsigned best_lanes = ballot(key == best);
    if (!std::is_same_v<TieOf, NoTies> && __popc(best_lanes) > 1) {
      const int tie = key == best ? tie_of(own) : kNoLimit;
      best_lanes = ballot(tie == warp_reduce(tie, cg::less<int>()));
    }
    const bool is_winner = has_bit(best_lanes, lane());
    const Entry<T> winner = shuffled(own, take_bit(best_lanes));
    wins |= is_winner;
    if (is_winner || (key != kNoKey<Key> && winner.group == own.group && conflict(winner, own)))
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

struct AnyEntry {
  template <class Entry>
  __device__ bool operator()(const Entry& /*entry*/) const {
    return true;
  }
};

// Queues the entries that win in their warps by key_of(entry), unless may_be_peak(entry) denies it.
template <class T, bool kPlain, class KeyOf, class Conflict, class TieOf = NoTies,
          class MayBePeak = AnyEntry>
__device__ BlockQueue likely_peaks(const CellIndex<T, kPlain>& index, int* memory, KeyOf key_of,
                                   Conflict conflict, TieOf tie_of = {},
                                   MayBePeak may_be_peak = {}) {
  const BlockQueue queue(memory);
  for_each_index_by_warps(index.size(), [&](int position, bool is_real) {
    const Entry<T> entry = index.entry_at(position);
    const auto key = is_real ? key_of(entry) : kNoKey<decltype(key_of(entry))>;
    const bool is_open = may_be_peak(entry);
    if (wins_in_warp(entry, key, conflict, tie_of) && is_open) queue.add(position);
  });
  return queue;
}

}  // namespace nms::cuda::tuned
