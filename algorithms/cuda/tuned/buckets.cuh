// A counting sort across the grid. Its steps are clear(), add() for each item, sum_slices() and
// join_slices(), with a barrier between each two; then positions can be asked for. The caller
// places the barriers, so that two sorts can share them.
#pragma once

#include <algorithm>
#include <bit>

#include "algorithms/arena.hpp"
#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

inline constexpr int kNoBucket = -1;

// Each Owner has its own shared memory.
template <class Owner>
class Buckets {
 public:
  // A thread sums four buckets at a time, and every block that takes part has a slice.
  static constexpr int kPerLoad = 4;
  static constexpr int kMin = kPerLoad * kThreads;

  struct alignas(8) Place {
    int bucket;
    int slot;
  };

  Buckets(Arena& arena, int items, unsigned least_buckets)
      : capacity_(std::max<int>(std::bit_ceil(least_buckets), kMin)),
        sizes_(arena.take<int>(capacity_)),
        starts_(arena.take<int>(capacity_)),
        places_(arena.take<Place>(items)),
        slice_sizes_(arena.take<int>(kMaxBlocks)) {}

  // For a call with fewer items than the constructor allowed for.
  __device__ void shrink_to(int least_buckets) { capacity_ = rounded_up(least_buckets); }

  __device__ static int rounded_up(int buckets) {
    return 1 << (32 - __clz(max(buckets, +kMin) - 1));
  }

  // A power of two.
  __device__ int capacity() const { return capacity_; }

  // Not needed again after sum_slices(), which leaves the sizes cleared.
  __device__ void clear(int least_buckets) const {
    for_each_index_alongside(rounded_up(least_buckets) / kPerLoad,
                             [&](int i) { loads(sizes_)[i] = {}; });
  }

  // Returns how many items the bucket had before. kNoBucket leaves the item out. Lanes with the
  // same bucket share an atomic, or a pile would queue at one address.
  __device__ int add(int item, int bucket) const {
    const unsigned present = __activemask();
    const unsigned mates = __match_any_sync(present, bucket);
    const int before = __popc(mates & lower_lanes());
    int slot = bucket != kNoBucket && before == 0 ? atomicAdd(&sizes_[bucket], __popc(mates)) : 0;
    slot = __shfl_sync(present, slot, __ffs(static_cast<int>(mates)) - 1);
    if (bucket != kNoBucket) slot += before;
    places_[item] = {bucket, slot};
    return slot;
  }

  // Covers the first `buckets` buckets: a power of two from kMin up.
  __device__ void sum_slices(int buckets) const {
    const int slice_shift = __clz(gridDim.x) - __clz(buckets);
    const int length = (1 << slice_shift) / kPerLoad;
    const int first = blockIdx.x * length;
    const auto store = [&](int i, int4 size, int start) {
      loads(sizes_)[first + i] = {};
      loads(starts_)[first + i] = starts_of(size, start);
    };
    const auto finish = [&](int total) {
      slice_sizes_[blockIdx.x] = total;
      shared().slice_shift = slice_shift;
    };
    if (length <= kWarp) {
      // The last warp is enough, and is the least likely to have a part of another sort's slice.
      if (warp_in_block() != kWarpsPerBlock - 1) return;
      const bool has_load = lane() < length && first < buckets / kPerLoad;
      const int4 size = has_load ? loads(sizes_)[first + lane()] : int4{};
      const int sum = sum_of(size);
      const int through = warp_inclusive_scan(sum);
      if (has_load) store(lane(), size, through - sum);
      if (lane() == kWarp - 1) finish(through);
      return;
    }
    int total = 0;
    for (int base = 0; base < length && first < buckets / kPerLoad; base += kThreads) {
      const int i = base + thread_in_block();
      const int4 size = i < length ? loads(sizes_)[first + i] : int4{};
      const BlockScan sum = block_scan(sum_of(size));
      if (i < length) store(i, size, total + sum.before);
      total += sum.total;
    }
    if (thread_in_block() == 0) finish(total);
  }

  // For one warp of each block, and a block barrier must follow.
  __device__ void join_slices() const {
    constexpr int kPerLane = kMaxBlocks / kWarp;
    const int first = lane() * kPerLane;
    int sizes[kPerLane];
    int sum = 0;
#pragma unroll
    for (int k = 0; k < kPerLane; ++k)
      sum += sizes[k] = first + k < gridDim.x ? slice_sizes_[first + k] : 0;
    int start = warp_inclusive_scan(sum) - sum;
#pragma unroll
    for (int k = 0; k < kPerLane; start += sizes[k++]) shared().slice_starts[first + k] = start;
    if (lane() == kWarp - 1) shared().items = start;
  }

  // For up to kMin buckets, each block can instead sum them all into its own `starts`, from its
  // threads' sizes. A block barrier must follow. The sizes then need clear() before another use.
  __device__ int4 own_sizes() const { return loads(sizes_)[thread_in_block()]; }
  __device__ static void sum_in_block(int4 size, int* starts) {
    loads(starts)[thread_in_block()] = starts_of(size, block_scan(sum_of(size)).before);
  }

  __device__ int items() const { return shared().items; }
  __device__ Place place_of(int item) const { return places_[item]; }
  __device__ int start_of(int bucket) const {
    return start_of_slice(bucket) + start_in_slice(bucket);
  }
  __device__ int start_of_slice(int bucket) const {
    return shared().slice_starts[bucket >> shared().slice_shift];
  }
  __device__ int start_in_slice(int bucket) const { return starts_[bucket]; }

 private:
  struct Shared {
    int slice_starts[kMaxBlocks];
    int slice_shift;
    int items;
  };

  __device__ static Shared& shared() { return in_shared_memory<Shared>(); }
  __device__ static int4* loads(int* buckets) { return reinterpret_cast<int4*>(buckets); }
  __device__ static int sum_of(int4 size) { return size.x + size.y + size.z + size.w; }
  __device__ static int4 starts_of(int4 size, int start) {
    return {start, start + size.x, start + size.x + size.y, start + size.x + size.y + size.z};
  }

  int capacity_;
  int* sizes_;
  int* starts_;  // Within the bucket's slice.
  Place* places_;
  int* slice_sizes_;
};

}  // namespace nms::cuda::tuned
