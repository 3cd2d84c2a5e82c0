// A counting sort across the grid: add() each item to a bucket, sum_up(), then ask for positions.
#pragma once

#include <algorithm>
#include <bit>

#include "algorithms/arena.hpp"
#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

class Buckets {
 public:
  static constexpr int kNone = -1;

  // A thread sums four buckets at a time, and every block that takes part has a slice.
  static constexpr int kPerLoad = 4;
  static constexpr int kFewest = kPerLoad * kThreads;

  struct alignas(8) Place {
    int bucket;
    int slot;
  };

  Buckets(Arena& arena, int items)
      : capacity_(std::max<int>(std::bit_ceil(2U * items), kFewest)),
        sizes_(arena.take<int>(capacity_)),
        starts_(arena.take<int>(capacity_)),
        places_(arena.take<Place>(items)),
        slice_sizes_(arena.take<int>(kThreads)) {}

  // A power of two, at least twice the items.
  __device__ int capacity() const { return capacity_; }

  // Comes once, a barrier before the first add(); sum_up() leaves the sizes cleared again.
  __device__ void clear() const {
    for_each_index(capacity_ / kPerLoad, [&](int i) { loads(sizes_)[i] = {}; });
  }

  // Returns how many items the bucket had before. kNone leaves the item out.
  __device__ int add(int item, int bucket) const {
    const int slot = bucket != kNone ? atomicAdd(&sizes_[bucket], 1) : 0;
    places_[item] = {bucket, slot};
    return slot;
  }

  // Finds where the first `buckets` buckets start: a power of two from kFewest up. `meanwhile`
  // runs between the two barriers that this takes.
  template <class Meanwhile>
  __device__ void sum_up(int buckets, Meanwhile meanwhile) const {
    const int slice_shift = __clz(gridDim.x) - __clz(buckets);
    grid_barrier();
    const int slice_size = sum_up_slice(buckets, slice_shift);
    if (threadIdx.x == 0) slice_sizes_[blockIdx.x] = slice_size;
    meanwhile();
    grid_barrier();

    const BlockSum items = block_sum(threadIdx.x < gridDim.x ? slice_sizes_[threadIdx.x] : 0);
    shared().slice_starts[threadIdx.x] = items.before;
    if (threadIdx.x == 0) {
      shared().slice_shift = slice_shift;
      shared().items = items.total;
    }
    __syncthreads();
  }

  // These tell of the last sum_up(). Only the thread that added an item may ask for its place.
  __device__ int items() const { return shared().items; }
  __device__ Place place_of(int item) const { return places_[item]; }
  __device__ int start_of(int bucket) const {
    return shared().slice_starts[bucket >> shared().slice_shift] + starts_[bucket];
  }

 private:
  struct Shared {
    int slice_starts[kThreads];
    int slice_shift;
    int items;
  };

  __device__ static Shared& shared() { return in_shared_memory<Shared>(); }
  __device__ static int4* loads(int* buckets) { return reinterpret_cast<int4*>(buckets); }

  __device__ int sum_up_slice(int buckets, int slice_shift) const {
    const int length = (1 << slice_shift) / kPerLoad;
    const int first = blockIdx.x * length;
    if (first >= buckets / kPerLoad) return 0;
    int total = 0;
    for (int base = 0; base < length; base += kThreads) {
      const int i = base + threadIdx.x;
      const int4 size = i < length ? loads(sizes_)[first + i] : int4{};
      const BlockSum sum = block_sum(size.x + size.y + size.z + size.w);
      const int start = total + sum.before;
      if (i < length) {
        loads(sizes_)[first + i] = {};
        loads(starts_)[first + i] = {start, start + size.x, start + size.x + size.y,
                                     start + size.x + size.y + size.z};
      }
      total += sum.total;
    }
    return total;
  }

  int capacity_;
  int* sizes_;
  int* starts_;  // Within the bucket's slice.
  Place* places_;
  int* slice_sizes_;
};

}  // namespace nms::cuda::tuned
