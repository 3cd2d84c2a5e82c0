// Sorted values in shared memory, laid out breadth first (the Eytzinger layout). The lanes of a
// warp then read neighbouring nodes at each step. In a sorted array they would all read the same
// bank.
#pragma once

namespace nms::cuda::tuned {

// A complete tree, whose root is nodes[1]. The largest value must fill the nodes that are left
// over.
template <class Value>
struct SearchTree {
  // The least depth for so many values.
  __device__ static int depth_for(int size) { return 32 - __clz(size); }

  // The node of the i-th smallest value, for i below 2^depth - 1.
  __device__ Value& operator[](int i) const {
    return nodes[((1 << depth) + i + 1) >> __ffs(i + 1)];
  }

  // For each key, how many of the nodes are not above it. The searches wait for memory together.
  template <int kCount>
  __device__ void find_gaps(const Value (&keys)[kCount], int (&gaps)[kCount]) const {
    // The nodes are numbered in bytes, which saves an instruction a step.
    constexpr unsigned kBytes = sizeof(Value);
    const auto* const bytes = reinterpret_cast<const char*>(nodes);
    for (int& node : gaps) node = kBytes;
#pragma unroll 1
    for (int level = 0; level < depth; ++level) {
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        const bool is_below = keys[k] < *reinterpret_cast<const Value*>(bytes + gaps[k]);
        gaps[k] = 2 * gaps[k] + (is_below ? 0 : kBytes);
      }
    }
    for (int& node : gaps) node = node / kBytes - (1 << depth);
  }

  Value* nodes;
  int depth;
};

}  // namespace nms::cuda::tuned
