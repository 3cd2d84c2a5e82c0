// A sample sort of distinct keys. A sorted sample gives splitters, which cut the keys into small
// buckets. Within its bucket, each key finds its place by counting the smaller ones. The caller
// ends the step with a grid barrier.
#pragma once

#include "algorithms/cuda/tuned/bucket_order.cuh"
#include "algorithms/cuda/tuned/buckets.cuh"
#include "algorithms/cuda/tuned/counting_sort.cuh"
#include "algorithms/cuda/tuned/grid_barrier.cuh"

namespace nms::cuda::tuned {

// How many of the sorted keys are not above this one. The search's last few loads go out together.
template <class Key>
__device__ int find_gap(const Key* sorted, int size, Key key) {
  constexpr int kTogether = 3;
  int gap = 0;
  int width = size + 1;
  for (; width > kTogether + 1; width -= width / 2) {
    if (!(key < sorted[gap + width / 2 - 1])) gap += width / 2;
  }
  Key last[kTogether];
#pragma unroll
  for (int k = 0; k < kTogether; ++k) last[k] = k + 1 < width ? sorted[gap + k] : Key::last();
  for (const Key other : last) gap += !(key < other);
  return gap;
}

// A hook fuses a second counting sort into the last level, so that the two share their barriers.
// It must not use step memory. The sort calls these, in this order:
//   add(meanwhile)                     As in Buckets. It calls meanwhile() to add the sort's keys.
//   sum_slices(), join_slices()        As in Buckets.
//   on_placed(position, key, loaded)   For each key, with what load(key.number()) has returned.
//   finish()
// This hook only calls place(position, key).
template <class Place>
struct PlaceOnly {
  Place place;

  template <class Meanwhile>
  __device__ void add(Meanwhile meanwhile) {
    meanwhile();
  }
  __device__ void sum_slices() {}
  __device__ void join_slices() {}
  __device__ int load(int /*number*/) { return 0; }
  template <class Key>
  __device__ void on_placed(int position, Key key, int /*loaded*/) {
    place(position, key);
  }
  __device__ void finish() {}
};

// The keys' numbers must be below the capacity.
class SampleSort {
 public:
  SampleSort(Arena& arena, int capacity)
      : buckets_(arena, capacity, capacity / kKeysPerSplitter + 2),
        splitters_(arena.take<WideKey>(std::max(capacity / kKeysPerSplitter, kFewSplitters))),
        keys_(arena.take<WideKey>(capacity + kKeysPerPack)) {}

  template <class Key, class KeyOf, class Place>
  __device__ void sort(int count, KeyOf key_of, Place place) const {
    begin<Key>(count, key_of);
    grid_barrier();
    finish<Key>(count, key_of, PlaceOnly<Place>{place});
  }

  // Sorts a sparse sample by counting. After a grid barrier, the caller may finish or begin again.
  template <class Key, class KeyOf>
  __device__ void begin(int count, KeyOf key_of) const {
    buckets_.clear(count / keys_per_splitter(count) + 2);
    const Sample sample = sparsest_sample(count);
    sort_by_counting<Key, 2>(
        sample.size, [&](int i) { return key_of(sampled_item(i, sample.stride, count)); },
        KeepSplitter<Key>{splitters_});
  }

  // The sample gives the splitters of a denser one, and so on up to all the keys.
  template <class Key, class KeyOf, class Hook>
  __device__ void finish(int count, KeyOf key_of, Hook hook) const {
    Sample sample = sparsest_sample(count);
    while (sample.stride > keys_per_splitter(count)) {
      const int splitters = sample.size;
      sample.size = count / (sample.stride /= kKeysPerSplitter);
      sort_by_splitters<Key>(
          sample.size, splitters,
          [&](int i) { return key_of(sampled_item(i, sample.stride, count)); },
          PlaceOnly<KeepSplitter<Key>>{{splitters_}});
      grid_barrier();
    }
    sort_by_splitters<Key>(count, sample.size, key_of, hook);
  }

 private:
  using SortBuckets = Buckets<SampleSort>;

  static_assert(kFewSplitters + 2 == SortBuckets::kMin);

  // It has one item in `stride`.
  struct Sample {
    int stride;
    int size;
  };

  __device__ static Sample sparsest_sample(int count) {
    Sample sample{keys_per_splitter(count), count / keys_per_splitter(count)};
    for (; sample.size > kCountingKeysPerBlock * gridDim.x; sample.size /= kKeysPerSplitter)
      sample.stride *= kKeysPerSplitter;
    return sample;
  }

  template <class Key>
  struct KeepSplitter {
    void* splitters;

    __device__ void operator()(int position, Key key) const {
      static_cast<Key*>(splitters)[position] = key;
    }
  };

  // The choice is scattered, so that periodic input is sampled evenly too.
  __device__ static int sampled_item(int i, int stride, int count) {
    const int own = i & (kSampledTogether - 1);
    const int first = (i - own) * stride;
    const int choices = min(kSampledTogether * stride, count - first - (kSampledTogether - 1));
    return first + (__umulhi((i - own) * 0x9e3779b9U, choices) & ~(kSampledTogether - 1U)) + own;
  }

  __device__ static int keys_per_splitter(int count) {
    const int for_few = ceil_div(count, kFewSplitters);
    return for_few <= kMaxKeysPerSplitter ? max(for_few, kMinKeysPerSplitter) : kKeysPerSplitter;
  }

  template <class Key, class KeyOf, class Hook>
  __device__ void sort_by_splitters(int count, int splitters, KeyOf key_of, Hook hook) const {
    hook.add([&] { add_to_buckets<Key>(count, splitters, key_of); });
    if (global_thread() < kKeysPerPack)
      static_cast<Key*>(keys_)[count + global_thread()] = Key::last();
    grid_barrier();

    const bool has_few = splitters <= kFewSplitters;
    int* const own_starts = in_step_memory<int[SortBuckets::kMin]>();
    const auto start_of = [&](int bucket) {
      return has_few ? own_starts[bucket] : buckets_.start_of(bucket);
    };
    struct Item {
      Key key;
      SortBuckets::Place place;
    };
    for_each_index_after(
        count,
        [&](int i) {
          const Key key = key_of(i);
          return Item{key, buckets_.place_of(key.number())};
        },
        [&] {
          const int4 sizes = has_few ? buckets_.own_sizes() : int4{};
          hook.sum_slices();
          if (has_few) {
            SortBuckets::sum_in_block(sizes, own_starts);
          } else {
            buckets_.sum_slices(buckets_.rounded_up(splitters + 2));
            grid_barrier();
            if (warp_in_block() == kWarpsPerBlock - 1) buckets_.join_slices();
          }
          __syncthreads();
        },
        [&](int /*i*/, const Item& item) {
          static_cast<Key*>(keys_)[start_of(item.place.bucket) + item.place.slot] = item.key;
        });
    grid_barrier();

    if (has_few) buckets_.clear(SortBuckets::kMin);
    place_within_buckets<Key>(count, start_of, hook);
    hook.finish();
  }

  // The search starts in shared memory, among every step-th splitter.
  template <class Key, class KeyOf>
  __device__ void add_to_buckets(int count, int splitter_count, KeyOf key_of) const {
    const Key* const splitters = static_cast<const Key*>(splitters_);
    constexpr int kPerThread = sizeof(WideKey) / sizeof(Key);
    constexpr int kNodes = kPerThread * kThreads;
    const int step = splitter_count / kNodes + 1;
    const int coarse_count = splitter_count / step;
    const SearchTree<Key> tree{in_step_memory<Key[kNodes]>(),
                               SearchTree<Key>::depth_for(coarse_count)};
    // Atomics on one cache line queue up, so a few buckets are spread over all that there are.
    const int spread = max(__clz(splitter_count + 1) - __clz(SortBuckets::kMin - 1), 0);
    Key coarse[kPerThread];
#pragma unroll
    for (int k = 0; k < kPerThread; ++k) {
      const int i = k * kThreads + thread_in_block();
      coarse[k] = i < coarse_count ? splitters[(i + 1) * step - 1] : Key::last();
    }
    for_each_index_after(
        count, key_of,
        [&] {
#pragma unroll
          for (int k = 0; k < kPerThread; ++k) {
            const int i = k * kThreads + thread_in_block();
            if (i + 1 < 1 << tree.depth) tree[i] = coarse[k];
          }
          __syncthreads();
        },
        [&](int /*i*/, Key key) {
          int gap[1];
          tree.find_gaps({key}, gap);
          const int first = step * gap[0];
          const int rest = min(step - 1, splitter_count - first);
          buckets_.add(key.number(), (first + find_gap(splitters + first, rest, key)) << spread);
        });
  }

  template <class Key, class StartOf, class Hook>
  __device__ void place_within_buckets(int count, StartOf start_of, Hook& hook) const {
    const Key* const keys = static_cast<const Key*>(keys_);
    struct Item {
      Key key;
      int bucket;
      decltype(hook.load(0)) for_hook;
    };
    for_each_index_after(
        count,
        [&](int i) {
          const Key key = keys[i];
          const int number = key.number() + prefetch_around(keys, count, i - lane());
          return Item{key, buckets_.place_of(number).bucket, hook.load(number)};
        },
        [&] {
          hook.join_slices();
          __syncthreads();
        },
        [&](int /*i*/, const Item& item) {
          const Range bucket{start_of(item.bucket), start_of(item.bucket + 1)};
          hook.on_placed(position_in(keys, bucket, item.key), item.key, item.for_hook);
        });
  }

  SortBuckets buckets_;  // An item is a key's number.
  void* splitters_;
  void* keys_;  // By bucket.
};

}  // namespace nms::cuda::tuned
