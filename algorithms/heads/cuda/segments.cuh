// Where the scan leaves its candidates. Each block of the scan fills a segment of its own, so no
// counter has to be cleared before a call.
#pragma once

#include "algorithms/arena.hpp"
#include "algorithms/cuda/tuned/threads.cuh"
#include "algorithms/heads/decoder.hpp"

namespace nms::heads::gpu {

using namespace nms::cuda;
using namespace nms::cuda::tuned;

inline constexpr int kTileAnchors = 128;  // The scan reads so many anchors at a time.
inline constexpr int kMaxSegments = 512;  // Of one image.

struct alignas(16) SegmentSummary {
  int count;
  unsigned least;  // Of its keys' upper halves.
  unsigned greatest;
};

struct Segments {
  Segments(Arena& arena, const Decoder& decoder)
      : anchors_each(kTileAnchors *
                     greater(ceil_div(decoder.head.anchors, kTileAnchors * kMaxSegments), 1)),
        per_image(greater(ceil_div(decoder.head.anchors, anchors_each), 1)),
        capacity(std::int64_t{lesser(anchors_each, decoder.head.anchors)} *
                 decoder.candidates_per_anchor()),
        summaries(arena.take<SegmentSummary>(count(decoder))),
        keys(arena.take<Key>(count(decoder) * capacity)) {}

  std::size_t count(const Decoder& decoder) const {
    return std::size_t{1} * decoder.head.images * per_image;
  }

  // A segment's keys are in no order. `segment` counts through all images.
  __device__ Key* keys_of(int segment) const { return keys + segment * capacity; }

  int anchors_each;
  int per_image;
  std::int64_t capacity;
  SegmentSummary* summaries;
  Key* keys;
};

// From sm_90, a kernel can start while the one before it runs, and wait here. That hides its
// launch.
__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace nms::heads::gpu
