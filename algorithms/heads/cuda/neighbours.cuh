// Finds in five look-ups which of a word's 32 boxes may conflict with another box. Each axis is cut
// into 32 strips. For each word and strip, one mask has the boxes that have begun by then, and
// another those that have not yet ended. A fifth has the boxes of each class, modulo 32. A lane's
// look-up never meets another's in a bank.
#pragma once

#include "algorithms/heads/cuda/segments.cuh"

namespace nms::heads::gpu {

// Lives in shared memory. Thread i has box i.
class NeighbourMasks {
 public:
  // The strips that a box reaches, and its class's mask.
  struct Footprint {
    int x1, y1, x2, y2, label;
  };

  // `core` is a box whose intersection with another's is needed for a conflict. The mapping to
  // strips is monotonic, so rounding loses no intersection. Starts and ends with a barrier.
  __device__ Footprint fill(bool takes_part, const Box<float>& core, int label) {
    Box<float>* const extents = in_shared_memory<Box<float>[kWarpsPerBlock]>();
    const Box<float> own_extent =
        extent_of(takes_part ? core : Box<float>{INFINITY, INFINITY, -INFINITY, -INFINITY});
    if (lane() == 0) extents[warp_in_block()] = own_extent;
    __syncthreads();
    Word& word = words_[warp_in_block()];
    Footprint own{};
    if (ballot(takes_part) != 0) {
      const Box<float> all = extent_of(extents[lane()]);
      own = {strip_at(core.x1, all.x1, all.x2), strip_at(core.y1, all.y1, all.y2),
             strip_at(core.x2, all.x1, all.x2), strip_at(core.y2, all.y1, all.y2), label % kWarp};
      fill_word(word, takes_part, own);
    } else {
      word.of_label[lane()] = 0;
    }
    __syncthreads();
    return own;
  }

  __device__ unsigned near(int word_number, const Footprint& box) const {
    const Word& word = words_[word_number];
    return word.of_label[box.label] & word.begun_x[box.x2] & word.begun_y[box.y2] &
           word.unfinished_x[box.x1] & word.unfinished_y[box.y1];
  }

 private:
  static constexpr int kBits = 5;  // Of a strip's number.

  struct Word {
    unsigned begun_x[kWarp];
    unsigned begun_y[kWarp];
    unsigned unfinished_x[kWarp];
    unsigned unfinished_y[kWarp];
    unsigned of_label[kWarp];
  };

  // As integers, floats reduce across a warp in one instruction.
  template <class Operation>
  __device__ static float reduced(float value, Operation operation) {
    const auto ordered = [](int bits) { return bits ^ (bits >> 31 & 0x7FFFFFFF); };
    return __int_as_float(ordered(warp_reduce(ordered(__float_as_int(value)), operation)));
  }

  __device__ static Box<float> extent_of(const Box<float>& box) {
    return {reduced(box.x1, cg::less<int>()), reduced(box.y1, cg::less<int>()),
            reduced(box.x2, cg::greater<int>()), reduced(box.y2, cg::greater<int>())};
  }

  // If the extent overflows or is empty, every box lands in strip 0.
  __device__ static int strip_at(float coordinate, float low, float high) {
    const float scale = __fdividef(1, high - low);
    if (!is_finite(scale) || scale == 0) return 0;
    return min(static_cast<int>(__saturatef((coordinate - low) * scale) * kWarp), kWarp - 1);
  }

  // Lane s compares all 32 numbers with s, a bit at a time from the lowest. It gets a mask of those
  // that are below s, and with `or_equal` also of those that equal it.
  __device__ static unsigned below_lane(int number, bool or_equal) {
    unsigned below = or_equal ? kAllLanes : 0;
#pragma unroll
    for (int bit = 0; bit < kBits; ++bit) {
      const unsigned ones = ballot(has_bit(number, bit));
      const unsigned own = has_bit(lane(), bit) ? kAllLanes : 0;
      below = (~ones & own) | (~(ones ^ own) & below);
    }
    return below;
  }

  __device__ static void fill_word(Word& word, bool takes_part, const Footprint& own) {
    word.of_label[lane()] = 0;
    __syncwarp();
    if (takes_part) atomicOr(&word.of_label[own.label], 1U << lane());
    word.begun_x[lane()] = below_lane(own.x1, true);
    word.begun_y[lane()] = below_lane(own.y1, true);
    word.unfinished_x[lane()] = ~below_lane(own.x2, false);
    word.unfinished_y[lane()] = ~below_lane(own.y2, false);
  }

  Word words_[kWarpsPerBlock];
};

}  // namespace nms::heads::gpu
