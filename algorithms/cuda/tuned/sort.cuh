// Sorts distinct keys inside the cooperative kernel. key_of(i) makes key i; place(position, key)
// is called once for each. The caller ends the step with a grid barrier.
#pragma once

#include <cstdint>

#include "algorithms/cuda/tuned/buckets.cuh"
#include "algorithms/spatial_grid.hpp"

namespace nms::cuda::tuned {

using NarrowKey = std::uint64_t;
using WideKey = unsigned __int128;

// A key's low word is the number of what it stands for.
template <class Key>
__device__ int row_of(Key key) {
  return static_cast<int>(static_cast<unsigned>(key));
}

struct SortMemory {
  SortMemory(Arena& arena, int capacity, const Buckets& buckets)
      : buckets(buckets),
        splitters(arena.take<WideKey>(capacity / kKeysPerSplitter)),
        keys(arena.take<WideKey>(capacity)),
        key_buckets(arena.take<int>(capacity)) {}

  Buckets buckets;
  void* splitters;
  void* keys;  // By bucket, as is key_buckets.
  int* key_buckets;
};

inline constexpr int kCountingSlots = 128;
static_assert(kCountingRowsPerBlock < kCountingSlots);

template <class Key>
struct CountingStorage {
  Key unsorted[kCountingSlots];
  Key sorted[kCountingSlots];
  int in_gap[kCountingSlots];
};

// For each key, how many of the sorted ones are not above it. The searches run side by side.
template <class Key, int kKeys>
__device__ void find_gaps(const Key* sorted, int size, const Key (&keys)[kKeys],
                          int (&gaps)[kKeys]) {
  for (int open = size + 1; open > 1; open -= open / 2) {
#pragma unroll
    for (int k = 0; k < kKeys; ++k) {
      if (sorted[gaps[k] + open / 2 - 1] <= keys[k]) gaps[k] += open / 2;
    }
  }
}

template <class Key>
__device__ int find_gap(const Key* sorted, int size, Key key) {
  int gap[1] = {};
  find_gaps(sorted, size, {key}, gap);
  return gap[0];
}

// Each block sorts its own few keys, then drops every key into the gaps between them: a key's
// position is the number that fell into the gaps before it. Needs no barrier and no memory.
template <class Key, class KeyOf, class Place>
__device__ void sort_by_counting(int count, KeyOf key_of, Place place) {
  constexpr int kLanesPerKey = kThreads / kCountingSlots;
  constexpr int kKeysInFlight = 5;
  auto& [unsorted, sorted, in_gap] = in_shared_memory<CountingStorage<Key>>();
  const int share = ceil_div(count, gridDim.x);
  const int first = blockIdx.x * share;
  const int size = min(share, count - first);
  if (size <= 0) return;

  const int thread = threadIdx.x;
  const auto warp_has_keys = [&](int from) { return from + thread - lane() < count; };
  Key keys[kKeysInFlight];
  const auto load_keys = [&](int from) {
#pragma unroll
    for (int k = 0; k < kKeysInFlight; ++k)
      keys[k] = key_of(min(from + k * kThreads + thread, count - 1));
  };
  const Key own_key = key_of(first + min(thread, size - 1));
  if (warp_has_keys(0)) load_keys(0);
  if (thread < size) unsorted[thread] = own_key;
  if (thread <= size) in_gap[thread] = 0;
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

  for (int from = 0; warp_has_keys(from); from += kKeysInFlight * kThreads) {
    if (from > 0) load_keys(from);
    int gaps[kKeysInFlight] = {};
    find_gaps(sorted, size, keys, gaps);
#pragma unroll
    for (int k = 0; k < kKeysInFlight; ++k) {
      if (from + k * kThreads + thread < count) atomicAdd(&in_gap[gaps[k]], 1);
    }
  }
  __syncthreads();

  if (thread - lane() >= size) return;
  int earlier = 0;
  for (int gap = lane(); gap < thread - lane(); gap += kWarp) earlier += in_gap[gap];
  const int position = warp_reduce(earlier, cg::plus<int>()) +
                       warp_inclusive_sum(thread < size ? in_gap[thread] : 0);
  if (thread < size) place(position, sorted[thread]);
}

// A sample sort. The sorted splitters cut the keys into small buckets, in which a key counts
// those below it.
template <class Key, class KeyOf, class Place>
__device__ void sort_by_splitters(const SortMemory& memory, int count, KeyOf key_of, Place place) {
  const Buckets& buckets = memory.buckets;
  const Key* const splitters = static_cast<const Key*>(memory.splitters);
  Key* const keys = static_cast<Key*>(memory.keys);
  const int splitter_count = count / kKeysPerSplitter;

  // The search starts in shared memory, among every step-th splitter.
  Key* const coarse = in_shared_memory<Key[kThreads]>();
  const int step = ceil_div(splitter_count, kThreads);
  if (threadIdx.x < splitter_count / step)
    coarse[threadIdx.x] = splitters[(threadIdx.x + 1) * step - 1];
  __syncthreads();
  for_each_index(count, [&](int i) {
    const Key key = key_of(i);
    const int first = step * find_gap(coarse, splitter_count / step, key);
    buckets.add(i, first + find_gap(splitters + first, min(step - 1, splitter_count - first), key));
  });
  buckets.sum_up(max(1 << (32 - __clz(splitter_count + 1)), Buckets::kFewest), [] {});

  for_each_index(count, [&](int i) {
    const auto [bucket, slot] = buckets.place_of(i);
    const Key key = key_of(i);
    const int position = buckets.start_of(bucket) + slot;
    keys[position] = key;
    memory.key_buckets[position] = bucket;
  });
  grid_barrier();

  for_each_index(count, [&](int i) {
    const Key key = keys[i];
    const int bucket = memory.key_buckets[i];
    const int begin = buckets.start_of(bucket);
    const int end = buckets.start_of(bucket + 1);
    int position = begin;
#pragma unroll 8
    for (int other = begin; other < end; ++other) position += keys[other] < key;
    place(position, key);
  });
}

// kFew promises that counting will do. Otherwise a sample of the keys is sorted first, to serve as
// the splitters of a denser sample, and so on up to all the keys.
template <bool kFew, class Key, class KeyOf, class Place>
__device__ void sort_keys(const SortMemory& memory, int count, KeyOf key_of, Place place) {
  if constexpr (kFew) {
    sort_by_counting<Key>(count, key_of, place);
  } else {
    int stride = 1;
    while (count / stride > kCountingRowsPerBlock * gridDim.x) stride *= kKeysPerSplitter;
    // A hashed choice within each stride, so that periodic input is sampled evenly too.
    const auto sample = [&](int i) { return key_of(i * stride + (mix_bits(i) & (stride - 1))); };
    const auto keep = [&](int position, Key key) {
      if (stride == 1) return place(position, key);
      static_cast<Key*>(memory.splitters)[position] = key;
    };
    sort_by_counting<Key>(count / stride, sample, keep);
    while (stride > 1) {
      grid_barrier();
      stride /= kKeysPerSplitter;
      sort_by_splitters<Key>(memory, count / stride, sample, keep);
    }
  }
}

}  // namespace nms::cuda::tuned
