// Sorts distinct keys inside the cooperative kernel. key_of(i) makes key i; place(position, key)
// is called once for each. The caller ends the step with a grid barrier.
#pragma once

#include <cub/block/block_merge_sort.cuh>

#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

inline constexpr int kCountingSlots = 256;

template <class Key>
using TileSort = cub::BlockMergeSort<Key, kThreads, 1>;

template <class Key>
union SortStorage {
  struct {
    Key unsorted[kCountingSlots];
    Key sorted[kCountingSlots];
    int in_gap[kCountingSlots];
  } counting;
  typename TileSort<Key>::TempStorage merging;
};

// Each block sorts its own few keys, then drops every key into the gaps between them: a key's
// position is the number that fell into the gaps before it. Needs no barrier and no memory.
template <class Key, class KeyOf, class Place>
__device__ void sort_by_counting(int count, KeyOf key_of, Place place) {
  constexpr int kLanesPerKey = kThreads / kCountingSlots;
  constexpr int kKeysInFlight = 5;
  static_assert(kCountingRowsPerBlock < kCountingSlots);
  auto& [unsorted, sorted, in_gap] = in_shared_memory<SortStorage<Key>>().counting;
  const int share = ceil_div(count, gridDim.x);
  const int first = blockIdx.x * share;
  const int size = min(share, count - first);
  if (size <= 0) return;

  const int thread = threadIdx.x;
  Key keys[kKeysInFlight];
  const auto load_keys = [&](int from) {
#pragma unroll
    for (int k = 0; k < kKeysInFlight; ++k) {
      const int i = from + k * kThreads + thread;
      keys[k] = key_of(min(i, count - 1));
    }
  };
  load_keys(0);
  if (thread < size) unsorted[thread] = key_of(first + thread);
  if (thread < kCountingSlots) {
    sorted[thread] = ~Key{0};
    in_gap[thread] = 0;
  }
  __syncthreads();

  const int own = thread / kLanesPerKey;
  int smaller = 0;
  if (own < size) {
    const Key key = unsorted[own];
    for (int i = thread % kLanesPerKey; i < size; i += kLanesPerKey) smaller += unsorted[i] < key;
  }
  for (int distance = 1; distance < kLanesPerKey; distance *= 2) {
    smaller += __shfl_xor_sync(kAllLanes, smaller, distance);
  }
  if (own < size && thread % kLanesPerKey == 0) sorted[smaller] = unsorted[own];
  __syncthreads();

  const int first_step = 1 << (31 - __clz(size));
  for (int from = 0; from + warp_in_block() * kWarp < count; from += kKeysInFlight * kThreads) {
    if (from > 0) load_keys(from);
    int gaps[kKeysInFlight] = {};
    for (int step = first_step; step > 0; step /= 2) {
#pragma unroll
      for (int k = 0; k < kKeysInFlight; ++k) {
        if (sorted[gaps[k] + step - 1] <= keys[k]) gaps[k] += step;
      }
    }
#pragma unroll
    for (int k = 0; k < kKeysInFlight; ++k) {
      if (from + k * kThreads + thread < count) atomicAdd(&in_gap[gaps[k]], 1);
    }
  }
  __syncthreads();

  const int fallen = thread < size ? in_gap[thread] : 0;
  const int position = block_sum(fallen).before + fallen;
  if (thread < size) place(position, sorted[thread]);
}

// How many keys below `key` the runs from `first` on hold, up to kMergeProbes runs or to `end`.
template <class Key>
__device__ int count_below(const Key* keys, int first, int end, int run, Key key) {
  int positions[kMergeProbes];
  int ends[kMergeProbes];
  int below = 0;
#pragma unroll
  for (int k = 0; k < kMergeProbes; ++k) {
    positions[k] = k == 0 ? first : ends[k - 1];
    ends[k] = min(positions[k] + run, end);
    below -= positions[k];
  }
  for (int step = 1 << (31 - __clz(run)); step > 0; step /= 2) {
#pragma unroll
    for (int k = 0; k < kMergeProbes; ++k) {
      const int probe = positions[k] + step;
      const bool is_below = keys[min(probe, ends[k]) - 1] < key;
      if (is_below && probe <= ends[k]) positions[k] = probe;
    }
  }
#pragma unroll
  for (int k = 0; k < kMergeProbes; ++k) below += positions[k];
  return below;
}

// Blocks sort tiles; then each pass merges several runs, a key finding its position by a binary
// search of each. Neighbouring threads probe the same lines.
template <class Key, class KeyOf, class Place>
__device__ void sort_by_merging(int count, Key* from, Key* to, KeyOf key_of, Place place) {
  auto& storage = in_shared_memory<SortStorage<Key>>().merging;
  for (int tile = blockIdx.x * kThreads; tile < count; tile += gridDim.x * kThreads) {
    const int i = tile + threadIdx.x;
    Key key[1] = {i < count ? key_of(i) : ~Key{0}};
    TileSort<Key>(storage).Sort(key, [](Key a, Key b) { return a < b; });
    if (i < count) from[i] = key[0];
    __syncthreads();
  }

  for (int run = kThreads;; run *= kMergeFanIn) {
    grid_barrier();
    const bool is_last = ceil_div(count, run) <= kMergeFanIn;
    const int merged = is_last ? count : run * kMergeFanIn;
    for_each_index(count, [&](int i) {
      const Key key = from[i];
      const int first = i / merged * merged;
      const int end = min(first + merged, count);
      int position = first;
      for (int start = first; start < end; start += kMergeProbes * run) {
        position += count_below(from, start, end, run, key);
      }
      if (is_last) {
        place(position, key);
      } else {
        to[position] = key;
      }
    });
    if (is_last) return;
    Key* const emptied = from;
    from = to;
    to = emptied;
  }
}

// `scratch` has room for 2 x count keys. kFew promises that counting will do.
template <bool kFew, class Key, class KeyOf, class Place>
__device__ void sort_keys(int count, Key* scratch, KeyOf key_of, Place place) {
  if (kFew || count <= kCountingRowsPerBlock * gridDim.x) {
    sort_by_counting<Key>(count, key_of, place);
  } else if constexpr (!kFew) {
    sort_by_merging(count, scratch, scratch + count, key_of, place);
  }
}

}  // namespace nms::cuda::tuned
