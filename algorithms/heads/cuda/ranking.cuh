// One block takes an image's candidates in rank order, a batch at a time. It is a most-significant-
// digit radix select: a histogram over a range of keys shows how many of its bins fit in a batch.
#pragma once

#include "algorithms/heads/cuda/segments.cuh"

namespace nms::heads::gpu {

class RankedKeys {
 public:
  static constexpr int kBins = kThreads;

  // The caller lends this to each step. Its contents need not last between steps.
  struct Scratch {
    int bin_ends[kBins];
    Key binned[kThreads];
  };

  // All threads call each function. This one ends with a barrier.
  __device__ RankedKeys(const Segments& segments, int image)
      : segments_(segments), first_segment_(image * segments.per_image) {
    const int thread = thread_in_block();
    const SegmentSummary own = thread < segments.per_image
                                   ? segments.summaries[first_segment_ + thread]
                                   : SegmentSummary{0, ~0U, 0};
    const unsigned least = warp_reduce(own.least, cg::less<unsigned>());
    const unsigned greatest = warp_reduce(own.greatest, cg::greater<unsigned>());
    if (lane() == 0) shared().bounds[warp_in_block()] = {least, greatest};
    const BlockScan starts = block_scan(own.count);
    if (thread < kMaxSegments) shared().starts[thread] = starts.before;
    const uint2 bounds = shared().bounds[lane()];
    count_ = left_ = starts.total;
    next_ = Key{warp_reduce(bounds.x, cg::less<unsigned>())} << 32;
    last_ = Key{warp_reduce(bounds.y, cg::greater<unsigned>())} << 32 | 0x7FFFFFFF;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kHeld; ++k)
      held_[k] = thread + k * kThreads < count_ ? key_at(thread + k * kThreads) : kNoKey;
  }

  __device__ int count() const { return count_; }
  __device__ int left() const { return left_; }

  // Calls visit(key) for each of the image's keys, spread over the block.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
#pragma unroll
    for (const Key key : held_) {
      if (key != kNoKey) visit(key);
    }
    for (int i = thread_in_block() + kHeld * kThreads; i < count_; i += kThreads) {
      if (const Key key = key_at(i); key != kNoKey) visit(key);
    }
  }

  // Replaces those keys by kNoKey, in their segments too. count() stays as it is.
  template <class IsUnwanted>
  __device__ void erase_if(IsUnwanted is_unwanted) {
    for (int i = thread_in_block(); i < count_; i += kThreads) {
      Key& key = key_at(i);
      if (!is_unwanted(key)) continue;
#pragma unroll
      for (Key& held : held_) {
        if (held == key) held = kNoKey;
      }
      key = kNoKey;
    }
  }

  // One thread's part of a batch.
  struct Ranked {
    int size;  // Of the batch: at least 1.
    int rank;  // Within the batch; -1 if this thread has no key.
    Key key;
  };

  // The best of the keys that are left, at most `room` of them. That is from 1 to kThreads.
  __device__ Ranked take_batch(int room, Scratch& scratch) {
    if (count_ <= kFewKeys && count_ <= room && left_ == count_) return take_all(scratch);
    Bins bins{next_, last_};
    Fit fit = fit_into(room, bins, scratch);
    while (fit.count == 0) {
      bins = bins.within(fit.bins);
      fit = fit_into(room, bins, scratch);
    }
    next_ = bins.start_of(fit.bins);
    left_ -= fit.count;

    // A counting sort by bin. It turns each bin's start into its end.
    for_each([&](Key key) {
      if (key >= bins.first && key < next_)
        scratch.binned[atomicAdd(&scratch.bin_ends[bins.of(key)], 1)] = key;
    });
    __syncthreads();
    if (thread_in_block() >= fit.count) return {fit.count, -1, kNoKey};
    const Key key = scratch.binned[thread_in_block()];
    const int bin = bins.of(key);
    const int begin = bin > 0 ? scratch.bin_ends[bin - 1] : 0;
    const int end = scratch.bin_ends[bin];
    return {fit.count, begin + count_below(key, scratch.binned + begin, end - begin), key};
  }

  // The bound below which the best `wanted` keys lie.
  __device__ Key bound_of_best(int wanted, Scratch& scratch) const {
    for (Bins bins{next_, last_};;) {
      const Fit fit = fit_into(wanted, bins, scratch);
      wanted -= fit.count;
      if (wanted == 0 || fit.bins == kBins) return bins.start_of(fit.bins);
      bins = bins.within(fit.bins);
    }
  }

 private:
  static constexpr int kHeld = 2;       // A thread keeps so many keys in registers.
  static constexpr int kFewKeys = 128;  // So many are ranked by counting alone.

  __device__ static int count_below(Key key, const Key* keys, int count) {
    int below = 0;
#pragma unroll 4
    for (int other = 0; other < count; ++other) below += keys[other] < key ? 1 : 0;
    return below;
  }

  __device__ Ranked take_all(Scratch& scratch) {
    scratch.binned[thread_in_block()] = held_[0];
    left_ = 0;
    __syncthreads();
    return {count_, held_[0] != kNoKey ? count_below(held_[0], scratch.binned, count_) : -1,
            held_[0]};
  }

  // Cuts the keys from `first` to `last` into at most kBins equal parts.
  struct Bins {
    __device__ Bins(Key low, Key high) : first(low), last(high), shift(shift_for(high - low)) {}

    __device__ static int shift_for(Key span) {
      static_assert(kBins == 1 << 10);
      return max(64 - __clzll(static_cast<long long>(span)) - 10, 0);
    }

    __device__ int of(Key key) const { return static_cast<int>((key - first) >> shift); }
    __device__ Key start_of(int bin) const {
      return bin > of(last) ? last + 1 : first + (Key{1} * bin << shift);
    }
    __device__ Bins within(int bin) const { return {start_of(bin), start_of(bin + 1) - 1}; }

    Key first;
    Key last;
    int shift;
  };

  struct Fit {
    int bins;
    int count;
  };

  struct Shared {
    int starts[kMaxSegments];  // Of each segment, among the image's keys.
    uint2 bounds[kWarpsPerBlock];
  };

  __device__ static Shared& shared() { return in_shared_memory<Shared>(); }

  __device__ Key& key_at(int index) const {
    int segment = 0;
#pragma unroll
    for (int step = kMaxSegments / 2; step > 0; step /= 2) {
      if (step < segments_.per_image && shared().starts[segment + step] <= index) segment += step;
    }
    return segments_.keys_of(first_segment_ + segment)[index - shared().starts[segment]];
  }

  // How many of the first bins hold at most `room` keys together. Leaves each bin's start in the
  // scratch.
  __device__ Fit fit_into(int room, const Bins& bins, Scratch& scratch) const {
    int& own = scratch.bin_ends[thread_in_block()];
    __syncthreads();
    own = 0;
    __syncthreads();
    for_each([&](Key key) {
      if (key >= bins.first && key <= bins.last) atomicAdd(&scratch.bin_ends[bins.of(key)], 1);
    });
    __syncthreads();
    const int size = own;
    const BlockScan starts = block_scan(size);
    own = starts.before;
    const int fitting = __syncthreads_count(starts.before + size <= room);
    const Fit fit{fitting, fitting < kBins ? scratch.bin_ends[fitting] : starts.total};
    __syncthreads();
    return fit;
  }

  const Segments& segments_;
  int first_segment_;
  Key held_[kHeld];
  int count_;
  int left_;
  Key next_;  // No key that is left is lower,
  Key last_;  // and no key is higher.
};

}  // namespace nms::heads::gpu
