// Sorts a few thousand distinct keys across the grid. key_of(i) makes key i; place(position, key)
// is called once for each. The caller ends the step with a grid barrier.
#pragma once

#include <cstdint>

#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

// The high bits give the order. The low 32 hold the item's number, which must rise with i and
// breaks ties.
template <class Bits, class OrderBits>
struct SortKey {
  using Order = OrderBits;

  __device__ static SortKey of(Order order, int number) {
    return {Bits{order} << 32 | static_cast<unsigned>(number)};
  }
  __device__ Order order() const { return static_cast<Order>(bits >> 32); }
  __device__ int number() const { return static_cast<int>(static_cast<unsigned>(bits)); }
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

// How many of the orders are not above this one. They ascend, and the greatest fills the slots.
template <class Order>
__device__ int find_gap_in_slots(const Order* orders, int size, Order order) {
  // Not a pointer: nvcc 13.0 then compiles the last step with the address from the one before.
  int gap = 0;
#pragma unroll
  for (int step = kCountingSlots / 2; step > 0; step /= 2) {
    if (orders[gap + step - 1] <= order) gap += step;
  }
  return min(gap, size);
}

// Each block sorts its own few keys in shared memory. It then counts, for each gap between them,
// how many of all the other keys fall into it. A prefix sum of the counts gives its keys' final
// positions. This needs no grid barrier and no global scratch.
template <class Key, class KeyOf, class Place>
__device__ void sort_by_counting(int count, KeyOf key_of, Place place) {
  constexpr int kLanesPerKey = kThreads / kCountingSlots;
  constexpr int kKeysInFlight = 5;
  auto& [unsorted, sorted, orders, in_gap] = in_step_memory<CountingStorage<Key>>();
  const Range share = block_share_of(count);
  const int first = share.begin;
  const int size = share.end - share.begin;
  if (size == 0) return;

  const int thread = thread_in_block();
  const auto warp_has_keys = [&](int from) { return from + thread - lane() < count; };
  typename Key::Order keys[kKeysInFlight];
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
    orders[thread] = ~typename Key::Order{0};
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
    orders[smaller] = unsorted[own].order();
  }
  __syncthreads();

  for (int from = 0; warp_has_keys(from); from += kKeysInFlight * kThreads) {
    if (from > 0) load_keys(from);
#pragma unroll
    for (int k = 0; k < kKeysInFlight; ++k) {
      const int i = from + k * kThreads + thread;
      if (i >= count || (i >= first && i < first + size)) continue;
      // Ties go by i, so the high bits suffice: a key from an earlier block counts as one less.
      const int gap = find_gap_in_slots(orders, size, keys[k] - (i < first));
      atomicAdd(&in_gap[i < first && keys[k] == 0 ? 0 : gap], 1);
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
