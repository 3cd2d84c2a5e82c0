// Finds in two table look-ups which of 64 intervals may intersect another. The axis is cut into
// strips. For each strip, one mask has the intervals that have begun by then, and another those
// that have not yet ended. The mapping to strips is monotonic, so rounding loses no intersection.
#pragma once

#include <cstdint>

#include "algorithms/cuda/tuned/threads.cuh"
#include "algorithms/scalar.hpp"

namespace nms::cuda::tuned {

// Lives in shared memory.
template <class T>
class Strips {
 public:
  static constexpr int kIntervals = 2 * kWarp;
  static constexpr int kWarpsToFill = 4;

  // Empty when low > high.
  struct Span {
    T low;
    T high;
  };

  struct Axis {
    T scale;
    T offset;

    // Adding 2^23 leaves a whole number in the low bits, which is quicker than a conversion.
    __device__ int strip_at(T coordinate) const {
      constexpr float kWhole = 1 << 23;
      const float along = __saturatef(static_cast<float>(fma(coordinate, scale, offset)));
      return __float_as_int(fmaf(along, kStrips - 1, kWhole)) - __float_as_int(kWhole);
    }
  };

  // Each of kWarpsToFill warps fills one word of one table. Lane i has intervals i and 32 + i.
  __device__ void fill(int part, Span first, Span second) {
    const T origin =
        max(warp_reduce(min(first.low, second.low), cg::less<T>()), -Scalar<T>::kLargest);
    const T end = warp_reduce(max(first.high, second.high), cg::greater<T>());
    const T scale = min(max(1 / (end - origin), Scalar<T>::kSmallestNormal), Scalar<T>::kLargest);
    const Axis axis{scale, min(max(-origin * scale, -Scalar<T>::kLargest), Scalar<T>::kLargest)};
    if (part == 0 && lane() == 0) axis_ = axis;

    // An interval sets its bit where it begins, counted from the table's own end of the axis.
    const int word = part % 2;
    const bool from_low = part < 2;
    const Span own = word == 0 ? first : second;
    const auto at = [&](int step) -> unsigned& {
      return from_low ? begun_by_[step].words[word]
                      : unfinished_at_[kStrips - 1 - step].words[word];
    };
#pragma unroll
    for (int k = 0; k < kPerLane; ++k) at(k * kWarp + lane()) = 0;
    __syncwarp();
    const int strip = axis.strip_at(from_low ? own.low : own.high);
    if (own.low <= own.high) atomicOr(&at(from_low ? strip : kStrips - 1 - strip), 1U << lane());
    __syncwarp();

    // The bits are distinct, so a running sum carries each on to all later strips.
    unsigned bits[kPerLane];
    unsigned sum = 0;
#pragma unroll
    for (int k = 0; k < kPerLane; ++k) bits[k] = sum += at(lane() * kPerLane + k);
    const unsigned earlier = warp_inclusive_scan(sum) - sum;
#pragma unroll
    for (int k = 0; k < kPerLane; ++k) at(lane() * kPerLane + k) = earlier + bits[k];
  }

  __device__ Axis axis() const { return axis_; }

  __device__ std::uint64_t near(Axis axis, Span span) const {
    return copy_bits<std::uint64_t>(begun_by_[axis.strip_at(span.high)]) &
           copy_bits<std::uint64_t>(unfinished_at_[axis.strip_at(span.low)]);
  }

 private:
  static constexpr int kPerLane = 7;  // Odd, to spread the lanes over the banks.
  static constexpr int kStrips = kPerLane * kWarp;

  struct alignas(8) Bits {
    unsigned words[2];
  };

  Axis axis_;
  Bits begun_by_[kStrips];
  Bits unfinished_at_[kStrips];
};

}  // namespace nms::cuda::tuned
