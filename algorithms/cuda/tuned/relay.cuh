// What makes a long chain of decisions quick to pass from one word to the next.
#pragma once

#include "algorithms/cuda/tuned/resolve_word.cuh"
#include "algorithms/cuda/tuned/state.cuh"

namespace nms::cuda::tuned {

// A block's warps take runs of consecutive words. Each warp shows the states of its first word to
// the next warp in shared memory. Both sides use atomics, since no barrier orders them.
class Relay {
  static_assert(kWarpsPerBlock % kRelayedWords == 0);

 public:
  __device__ static void clear() { states()[thread_in_block()] = kUndecided; }

  // For a step that comes a barrier before the warps follow their lists. `thread` has the rank.
  __device__ static void set(int thread, State state) { states()[thread] = state; }
  __device__ static RankMasks own_masks() { return masks_of(states()[thread_in_block()]); }

  __device__ static int first_word(int warp = warp_in_block()) {
    const int run = warp / kRelayedWords * gridDim.x + blockIdx.x;
    return run * kRelayedWords + warp % kRelayedWords;
  }

  __device__ explicit Relay(int word)
      : sends_(word < grid_warps()), receives_(sends_ && word % kRelayedWords != 0) {}

  __device__ bool receives() const { return receives_; }

  __device__ void send(State state) const {
    if (sends_) atomicExch(&states()[thread_in_block()], state);
  }

  // The masks of the word before.
  __device__ RankMasks receive() const {
    if (!receives_) return {};
    return masks_of(atomicOr(&states()[thread_in_block() - kWarp], 0));
  }

 private:
  struct Shared {
    int states[kThreads];
  };

  __device__ static int* states() { return in_shared_memory<Shared>().states; }
  __device__ static RankMasks masks_of(int state) {
    return {ballot(state == kKept), ballot(state == kUndecided)};
  }

  bool sends_;
  bool receives_;
};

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
