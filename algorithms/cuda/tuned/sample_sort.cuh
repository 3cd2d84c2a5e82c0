// A sample sort of distinct keys. A sorted sample gives splitters, which cut the keys into small
// buckets. Within its bucket, each key finds its place by counting the smaller ones. The caller
// ends the step with a grid barrier.
#pragma once

#include "algorithms/cuda/tuned/buckets.cuh"
#include "algorithms/cuda/tuned/counting_sort.cuh"

namespace nms::cuda::tuned {

template <class Key>
inline constexpr int kKeysPerSector = 32 / sizeof(Key);

// How many of the sorted keys are not above this one.
template <class Key>
__device__ int find_gap(const Key* sorted, int size, Key key) {
  int gap = 0;
  for (int width = size + 1; width > 1; width -= width / 2) {
    if (!(key < sorted[gap + width / 2 - 1])) gap += width / 2;
  }
  return gap;
}

// A hook fuses a second counting sort into the last level, so that the two share their barriers.
// Its add(), sum_slices() and join_slices() run beside those of Buckets. The slot that
// insert(load(i)) returns is passed back to on_placed(position, key, slot). This hook only calls
// place(position, key).
template <class Place>
struct PlaceOnly {
  Place place;

  __device__ void add() {}
  __device__ void sum_slices() {}
  __device__ void join_slices() {}
  __device__ int load(int /*item*/) { return 0; }
  __device__ int insert(int /*loaded*/) { return 0; }
  template <class Key>
  __device__ void on_placed(int position, Key key, int /*hook_slot*/) {
    place(position, key);
  }
};

class SampleSort {
 public:
  SampleSort(Arena& arena, int capacity)
      : buckets_(arena, capacity, capacity / kKeysPerSplitter + 2),
        splitters_(arena.take<WideKey>(capacity / kKeysPerSplitter)),
        keys_(arena.take<WideKey>(capacity)),
        tags_(arena.take<Tag>(capacity)) {}

  // A sparse sample is sorted by counting, to give the splitters of a denser one, and so on up to
  // all the keys.
  template <class Key, class KeyOf, class Hook>
  __device__ void sort(int count, KeyOf key_of, Hook hook) const {
    buckets_.clear(count / kKeysPerSplitter + 2);
    int stride = kKeysPerSplitter;
    while (count / stride > kCountingKeysPerBlock * gridDim.x) stride *= kKeysPerSplitter;
    // A scattered choice within each stride, so that periodic input is sampled evenly too.
    const auto sample = [&](int i) {
      return key_of(i * stride + __umulhi(i * 0x9e3779b9U, stride));
    };
    const auto keep = [&](int position, Key key) { static_cast<Key*>(splitters_)[position] = key; };
    sort_by_counting<Key>(count / stride, sample, keep);
    grid_barrier();
    while ((stride /= kKeysPerSplitter) > 1) {
      sort_by_splitters<Key>(count / stride, sample, PlaceOnly<decltype(keep)>{keep});
      grid_barrier();
    }
    sort_by_splitters<Key>(count, key_of, hook);
  }

 private:
  struct alignas(8) Tag {
    int bucket;
    int hook_slot;
  };

  template <class Key, class KeyOf, class Hook>
  __device__ void sort_by_splitters(int count, KeyOf key_of, Hook hook) const {
    const Key* const splitters = static_cast<const Key*>(splitters_);
    Key* const keys = static_cast<Key*>(keys_);
    const int splitter_count = count / kKeysPerSplitter;

    // The search starts in shared memory, among every step-th splitter.
    Key* const coarse = in_step_memory<Key[kThreads]>();
    const int step = max(ceil_div(splitter_count, kThreads), 1);
    const int coarse_count = splitter_count / step;
    const Key splitter =
        thread_in_block() < coarse_count ? splitters[(thread_in_block() + 1) * step - 1] : Key{};
    for_each_index_after(
        count, key_of,
        [&] {
          coarse[thread_in_block()] = splitter;
          __syncthreads();
        },
        [&](int i, Key key) {
          const int first = step * find_gap(coarse, coarse_count, key);
          buckets_.add(
              i, first + find_gap(splitters + first, min(step - 1, splitter_count - first), key));
        });
    hook.add();
    grid_barrier();

    buckets_.sum_slices(buckets_.rounded_up(splitter_count + 2));
    hook.sum_slices();
    grid_barrier();

    struct Item {
      Key key;
      Buckets<SampleSort>::Place place;
      decltype(hook.load(0)) for_hook;
    };
    for_each_index_after(
        count,
        [&](int i) {
          return Item{key_of(i), buckets_.place_of(i), hook.load(i)};
        },
        [&] {
          if (warp_in_block() == kWarpsPerBlock - 1) buckets_.join_slices();
          hook.join_slices();
          __syncthreads();
        },
        [&](int /*i*/, const Item& item) {
          const int position = buckets_.start_of(item.place.bucket) + item.place.slot;
          tags_[position] = {item.place.bucket, hook.insert(item.for_hook)};
          keys[position] = item.key;
        });
    grid_barrier();

    for (int first = grid_warp() * kWarp; first < count; first += grid_warps() * kWarp) {
      const int i = min(first + lane(), count - 1);
      const Key key = keys[i];
      const auto [bucket, hook_slot] = tags_[i];
      const int begin = buckets_.start_of(bucket);
      const int end = buckets_.start_of(bucket + 1);
      // A prefetch: the lanes load one key from each sector of the warp's buckets, so the loop does
      // not wait for the sectors one by one. A number is never negative; using it keeps the loads.
      const int last = from_lane(end, kWarp - 1) - 1;
      const int ahead = from_lane(begin, 0) + lane() * kKeysPerSector<Key>;
      const int numbers = keys[min(ahead, last)].number() |
                          keys[min(ahead + kWarp * kKeysPerSector<Key>, last)].number();
      int position = begin;
#pragma unroll 8
      for (int other = begin; other < end; ++other) position += keys[other] < key;
      if (i == first + lane()) hook.on_placed(position + (numbers < 0), key, hook_slot);
    }
  }

  Buckets<SampleSort> buckets_;
  void* splitters_;
  void* keys_;  // By bucket, as is tags_.
  Tag* tags_;
};

}  // namespace nms::cuda::tuned
