// The one pass over the scores. Nearly all of them fail the filter, so each thread issues its loads
// together and tests them with one comparison each. The few that may pass take a slow path.
#pragma once

#include "algorithms/heads/cuda/segments.cuh"

namespace nms::heads::gpu {

inline constexpr int kScanThreads = 256;
inline constexpr int kScanWarps = kScanThreads / kWarp;

enum class ScanOrder {
  aligned_anchors,  // A lane loads four neighbouring anchors at once. The warps share the classes.
  any_strides,      // One value a load, with neighbouring lanes along the smaller stride.
  by_objectness,    // Only anchors whose objectness passes are read, a warp for each.
};

struct ScanJob {
  Decoder decoder;
  Segments segments;
  ClassFilter filter;
};

template <HeadType kType>
class SegmentScan {
 public:
  __device__ explicit SegmentScan(const ScanJob& job)
      : job_(job), image_(static_cast<int>(blockIdx.x) / job.segments.per_image) {}

  template <ScanOrder kOrder>
  __device__ void run() {
    const int thread = thread_in_block();
    const int begin = (blockIdx.x - image_ * job_.segments.per_image) * job_.segments.anchors_each;
    const int end = min(begin + job_.segments.anchors_each, head().anchors);
    if (thread == 0) shared().summary = {0, ~0U, 0};
    for (int first = begin; first < end; first += kTileAnchors) {
      if (thread < kTileAnchors) shared().votes[thread] = kNoKey;
      __syncthreads();
      const Range tile{first, min(first + kTileAnchors, end)};
      if constexpr (kOrder == ScanOrder::aligned_anchors) scan_aligned(tile);
      if constexpr (kOrder == ScanOrder::any_strides) scan_strided(tile);
      if constexpr (kOrder == ScanOrder::by_objectness) scan_by_objectness(tile);
      __syncthreads();
      if (job_.decoder.multi_label || thread >= kTileAnchors) continue;
      if (const Key vote = shared().votes[thread]; vote != kNoKey)
        list({first + thread, static_cast<int>(vote), score_in(vote)});
    }
    if (least_ <= greatest_) {
      atomicMin(&shared().summary.least, least_);
      atomicMax(&shared().summary.greatest, greatest_);
    }
    __syncthreads();
    if (thread == 0) job_.segments.summaries[blockIdx.x] = shared().summary;
  }

 private:
  using Value = Stored<kType>;
  static constexpr int kLoadsInFlight = 10;  // With 80 classes, all of a warp's share.

  struct alignas(4 * sizeof(Value)) Four {
    Value values[4];
  };

  struct Shared {
    Key votes[kTileAnchors];
    SegmentSummary summary;
  };

  __device__ static Shared& shared() { return in_shared_memory<Shared>(); }
  __device__ const Head& head() const { return job_.decoder.head; }
  __device__ const Value* scores_at(int anchor, int label) const {
    return static_cast<const Value*>(head().scores.data) +
           head().scores.index_of(image_, anchor, label);
  }

  __device__ void list(const Candidate& one) {
    if (!job_.decoder.admits(image_, one, job_.filter)) return;
    const Key key = job_.decoder.key_of(one);
    job_.segments.keys_of(blockIdx.x)[atomicAdd(&shared().summary.count, 1)] = key;
    least_ = min(least_, static_cast<unsigned>(key >> 32));
    greatest_ = max(greatest_, static_cast<unsigned>(key >> 32));
  }

  // The next kernel will need the box of an anchor with a hit, so it is fetched into the L2 cache
  // now.
  __device__ void prefetch_box(int anchor) const {
    const Value* const box =
        static_cast<const Value*>(head().boxes.data) + head().boxes.index_of(image_, anchor);
    for (int i = 0; i < 4; ++i)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(box + i * head().boxes.channel_stride));
  }

  // The slow path.
  __device__ void take(int anchor, int label, float score) {
    if (job_.decoder.multi_label) return list({anchor, label, score});
    atomicMin(&shared().votes[anchor % kTileAnchors], vote_for(label, score));
  }

  // The hits are loaded again, from the L1 cache. Indexing the registers would cost more.
  __device__ void take_hit(int anchor, int label) {
    take(anchor, label, job_.decoder.activated(widened<kType>(*scores_at(anchor, label))));
  }

  __device__ void scan_aligned(Range tile) {
    const int anchor = tile.begin + 4 * lane();
    if (anchor >= tile.end) return;
    for (int first = warp_in_block(); first < head().classes;
         first += kLoadsInFlight * kScanWarps) {
      Four loaded[kLoadsInFlight];
#pragma unroll
      for (int k = 0; k < kLoadsInFlight; ++k) {
        const int label = first + k * kScanWarps;
        loaded[k] = *reinterpret_cast<const Four*>(
            scores_at(anchor, label < head().classes ? label : first));
      }
      std::uint64_t hits = 0;
#pragma unroll
      for (int k = 0; k < 4 * kLoadsInFlight; ++k) {
        if (job_.decoder.may_pass(widened<kType>(loaded[k / 4].values[k % 4])))
          hits |= std::uint64_t{1} << k;
      }
      if (hits != 0) prefetch_box(anchor);
      for (; hits != 0; hits &= hits - 1) {
        const int k = __ffsll(static_cast<long long>(hits)) - 1;
        const int label = first + k / 4 * kScanWarps;
        if (label < head().classes) take_hit(anchor + k % 4, label);
      }
    }
  }

  // Each thread keeps to one anchor of a pass, and takes every `class_lanes`th class. Where the
  // classes are neighbours, eight lanes read one 32-byte sector.
  __device__ void scan_strided(Range tile) {
    const bool has_classes_last = head().scores.channel_stride == 1 && head().classes > 1;
    const int class_lanes = has_classes_last ? 32 / sizeof(Value) : kScanThreads / kTileAnchors;
    const int anchors_per_pass = kScanThreads / class_lanes;
    const int thread = thread_in_block();
    const int own_class = has_classes_last ? thread % class_lanes : thread / anchors_per_pass;
    const int own_anchor = has_classes_last ? thread / class_lanes : thread % anchors_per_pass;
    for (int anchor = tile.begin + own_anchor; anchor < tile.end; anchor += anchors_per_pass) {
      for (int first = own_class; first < head().classes; first += kLoadsInFlight * class_lanes) {
        Value loaded[kLoadsInFlight];
#pragma unroll
        for (int k = 0; k < kLoadsInFlight; ++k) {
          const int label = first + k * class_lanes;
          loaded[k] = *scores_at(anchor, label < head().classes ? label : first);
        }
        unsigned hits = 0;
#pragma unroll
        for (int k = 0; k < kLoadsInFlight; ++k) {
          if (job_.decoder.may_pass(widened<kType>(loaded[k]))) hits |= 1U << k;
        }
        if (hits != 0) prefetch_box(anchor);
        while (hits != 0) {
          const int label = first + take_bit(hits) * class_lanes;
          if (label < head().classes) take_hit(anchor, label);
        }
      }
    }
  }

  // Neighbouring anchors pass together, so they are dealt to different warps.
  __device__ void scan_by_objectness(Range tile) {
    const Decoder& decoder = job_.decoder;
    const auto anchor_of = [&](int which) {
      return tile.begin + which * kScanWarps + warp_in_block();
    };
    const bool has_anchor = anchor_of(lane()) < tile.end;
    const float own = has_anchor ? decoder.objectness(image_, anchor_of(lane())) : 0;
    for (unsigned passing = ballot(has_anchor && decoder.passes(own)); passing != 0;) {
      const int which = take_bit(passing);
      const float objectness = from_lane(own, which);
#pragma unroll 4
      for (int label = lane(); label < head().classes; label += kWarp) {
        const float raw = widened<kType>(__ldg(scores_at(anchor_of(which), label)));
        const float score = rounded_product(decoder.activated(raw), objectness);
        if (!(score < decoder.least_score)) take(anchor_of(which), label, score);
      }
    }
  }

  const ScanJob& job_;
  int image_;
  unsigned least_ = ~0U;  // Of this thread's keys, as in SegmentSummary.
  unsigned greatest_ = 0;
};

template <HeadType kType, ScanOrder kOrder>
__global__ void __launch_bounds__(kScanThreads, 4) scan(const __grid_constant__ ScanJob job) {
  let_next_kernel_start();
  SegmentScan<kType>(job).template run<kOrder>();
}

}  // namespace nms::heads::gpu
