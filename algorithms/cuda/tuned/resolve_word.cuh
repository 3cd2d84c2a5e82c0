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

}  // namespace nms::cuda::tuned
