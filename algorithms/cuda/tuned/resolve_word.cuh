// The greedy rule among 32 consecutive ranks, a lane each.
#pragma once

#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

// A bit for each of 32 ranks. One that is neither kept nor undecided is dropped.
struct alignas(8) RankMasks {
  unsigned kept;
  unsigned undecided;
};

// Iterates to a fixed point: a live lane with no live blocker is kept, and a lane with a kept
// blocker is dropped. `blockers` are the lower lanes that conflict with this one. `waits` says that
// a rank outside the word may yet suppress it, so it cannot be kept now.
__device__ inline RankMasks resolve_word(unsigned blockers, bool is_alive, bool waits) {
  unsigned alive = ballot(is_alive);
  while (true) {
    const unsigned before = alive;
    const unsigned kept = ballot(is_alive && !waits && (blockers & alive) == 0);
    alive = ballot(is_alive && (blockers & kept) == 0);
    if (alive == before) return {kept, alive & ~kept};
  }
}

// A chain that comes from the word before suppresses some of the lowest lanes. While the word waits
// for that, each lane works out the answer for the case that it is the lowest one left.
class ChainAnswers {
 public:
  ChainAnswers() = default;

  __device__ ChainAnswers(unsigned blockers, unsigned alive) : alive_(alive & ~lower_lanes()) {
    for (int source = 0; source < kWarp; ++source) {
      if ((from_lane(blockers, source) & kept_) == 0) kept_ |= alive_ & 1U << source;
    }
  }

  // The kept lanes, given that just these are alive. It is 0 if no lane has that case.
  __device__ unsigned kept_of(unsigned alive) const {
    return warp_reduce(alive == alive_ ? kept_ : 0, cg::bit_or<unsigned>());
  }

 private:
  unsigned alive_ = 0;
  unsigned kept_ = 0;
};

}  // namespace nms::cuda::tuned
