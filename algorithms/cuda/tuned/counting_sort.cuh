// Sorts a few thousand distinct keys across the grid. key_of(i) makes key i; place(position, key)
// is called once for each. The caller ends the step with a grid barrier.
#pragma once

#include <cstdint>

#include "algorithms/cuda/tuned/search_tree.cuh"
#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

// The high bits give the order. The low ones hold the item's number, which must rise with i and
// breaks ties.
template <class Bits, class OrderBits, int kNumberBits = 32>
struct SortKey {
  using Order = OrderBits;
  static constexpr unsigned kNumberMask = ~0U >> (32 - kNumberBits);

  __device__ static SortKey of(Order order, int number) {
    return {Bits{order} << kNumberBits | static_cast<unsigned>(number)};
  }
  __device__ static SortKey last() { return {~Bits{0}}; }
  __device__ Order order() const { return static_cast<Order>(bits >> kNumberBits); }
  __device__ int number() const { return static_cast<int>(bits & kNumberMask); }
  __device__ bool operator<(SortKey other) const { return bits < other.bits; }

  Bits bits;
};

using NarrowKey = SortKey<std::uint64_t, std::uint32_t>;
using WideKey = SortKey<unsigned __int128, std::uint64_t>;
using WidestKey = SortKey<unsigned __int128, unsigned __int128>;

inline constexpr int kCountingSlots = 128;
static_assert(kCountingKeysPerBlock < kCountingSlots);

template <class Key>
struct CountingStorage {
  Key unsorted[kCountingSlots];
  Key sorted[kCountingSlots];
  typename Key::Order orders[kCountingSlots];
  int in_gap[kCountingSlots];
};

// Each block sorts its own few keys in shared memory. It then counts, for each gap between them,
// how many of all the other keys fall into it. A prefix sum of the counts gives its keys' final
// positions. This needs no grid barrier and no global scratch.
// A thread loads kKeysInFlight keys at once.
template <class Key, int kKeysInFlight = 5, class KeyOf, class Place>
__device__ void sort_by_counting(int count, KeyOf key_of, Place place) {
  constexpr int kLanesPerKey = kThreads / kCountingSlots;
  auto& [unsorted, sorted, orders, in_gap] = in_step_memory<CountingStorage<Key>>();
  const Range share = block_share_of(count);
  const int first = share.begin;
  const int size = share.end - share.begin;
  if (size == 0) return;

  using Order = typename Key::Order;
  const SearchTree<Order> tree{orders, SearchTree<Order>::depth_for(size)};
  const int thread = thread_in_block();
  const auto warp_has_keys = [&](int from) { return from + thread - lane() < count; };
  Order keys[kKeysInFlight];
  const auto load_keys = [&](int from) {
#pragma unroll
    for (int k = 0; k < kKeysInFlight; ++k)
      keys[k] = key_of(min(from + k * kThreads + thread, count - 1)).order();
  };
  const Key own_key = key_of(first + min(thread, size - 1));
  if (warp_has_keys(0)) load_keys(0);
  if (thread < size) unsorted[thread] = own_key;
  if (thread < kCountingSlots) {
    in_gap[thread] = 0;
    orders[thread] = ~Order{0};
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
  if (own < size && thread % kLanesPerKey == 0) {
    sorted[smaller] = unsorted[own];
    tree[smaller] = unsorted[own].order();
  }
  __syncthreads();

  for (int from = 0; warp_has_keys(from); from += kKeysInFlight * kThreads) {
    if (from > 0) load_keys(from);
    // Ties go by i, so the orders suffice: a key from an earlier block counts as one less.
    const auto number = [&](int k) { return from + k * kThreads + thread; };
    unsigned least = 0;  // The keys that cannot be made less.
#pragma unroll
    for (int k = 0; k < kKeysInFlight; ++k) {
      if (number(k) < first && keys[k]-- == 0) least |= 1U << k;
    }
    int gaps[kKeysInFlight];
    tree.find_gaps(keys, gaps);
#pragma unroll
    for (int k = 0; k < kKeysInFlight; ++k) {
      if (number(k) < first || (number(k) >= share.end && number(k) < count))
        atomicAdd(&in_gap[has_bit(least, k) ? 0 : gaps[k]], 1);
    }
  }
  __syncthreads();

  if (thread - lane() >= size) return;
  int earlier = 0;
  for (int gap = lane(); gap < thread - lane(); gap += kWarp) earlier += in_gap[gap];
  const int position = thread + warp_reduce(earlier, cg::plus<int>()) +
                       warp_inclusive_scan(thread < size ? in_gap[thread] : 0);
  if (thread < size) place(position, sorted[thread]);
}

}  // namespace nms::cuda::tuned
