// Step 3: decide by dataflow. A rank is dropped when a blocker is kept, and kept when all its
// blockers are dropped.
//
// A warp takes 32 consecutive ranks. Blockers among them pass through ballots, so a long chain
// crosses global memory once in 32 links. Warps take their tiles in ascending order and are all
// resident, so the best undecided rank always has a warp, and waits for nobody.
#pragma once

#include "algorithms/cuda/tuned/search.cuh"

namespace nms::cuda::tuned {

// What a lane waits for.
class Blockers {
 public:
  template <class T>
  __device__ Blockers(const Board<T>& board, int first, State state)
      : complete_(state != kOverflowed) {
    const int listed = state - kOpen;
#pragma unroll
    for (int slot = 0; slot < kBlockersListed; ++slot) {
      ranks_[slot] = slot < listed ? board.blocker(first + lane(), slot) : -1;
    }
#pragma unroll
    for (int slot = 0; slot < kBlockersListed; ++slot) {
      if (ranks_[slot] >= first) {
        lanes_ |= 1U << (ranks_[slot] - first);
      } else if (ranks_[slot] >= 0) {
        slots_ |= 1U << slot;
      }
    }
  }

  // Whether a blocker of an earlier tile is kept. Forgets those that are dropped.
  template <class T>
  __device__ bool poll_finds_kept(const Board<T>& board) {
    State states[kBlockersListed];
#pragma unroll
    for (int slot = 0; slot < kBlockersListed; ++slot) {
      states[slot] = has_bit(slots_, slot) ? board.poll(ranks_[slot]) : kDropped;
    }
    bool found = false;
#pragma unroll
    for (int slot = 0; slot < kBlockersListed; ++slot) {
      found |= states[slot] == kKept;
      if (states[slot] == kDropped) slots_ &= ~(1U << slot);
    }
    return found;
  }

  __device__ bool includes(unsigned lanes) const { return (lanes_ & lanes) != 0; }
  __device__ bool all_dropped(unsigned dropped_lanes) const {
    return (slots_ | (lanes_ & ~dropped_lanes)) == 0;
  }
  __device__ bool complete() const { return complete_; }

 private:
  int ranks_[kBlockersListed];
  unsigned slots_ = 0;  // Of ranks_: in earlier tiles, and not known to be dropped.
  unsigned lanes_ = 0;  // In this tile.
  bool complete_;
};

// Waits until the tile is decided, or until some lanes have used up a list that overflowed.
// Returns those lanes.
template <class T>
__device__ unsigned wait_for_blockers(const Board<T>& board, int first, State& state) {
  Blockers blockers(board, first, state);
  while (true) {
    const bool was_waiting = state > kOpen;
    if (was_waiting && blockers.poll_finds_kept(board)) state = kDropped;

    unsigned kept = ballot(state == kKept);
    unsigned dropped = ballot(state == kDropped);
    unsigned before = 0;
    do {
      before = kept | dropped;
      if (state > kOpen && blockers.includes(kept)) state = kDropped;
      dropped = ballot(state == kDropped);
      if (state > kOpen && blockers.complete() && blockers.all_dropped(dropped)) state = kKept;
      kept = ballot(state == kKept);
    } while ((kept | dropped) != before);
    if (was_waiting && state < kOpen) board.publish(first + lane(), state);

    const unsigned starved = ballot(state == kOverflowed && blockers.all_dropped(dropped));
    if (starved != 0 || ballot(state > kOpen) == 0) return starved;
  }
}

// Decides every rank that has been searched, and fills kept_bits. Ends with a barrier.
template <class T, class Neighbours>
__device__ void resolve(const Board<T>& board, const Neighbours& neighbours) {
  for (int first = grid_warp() * kWarp; first < board.count; first += grid_warps() * kWarp) {
    const int rank = first + lane();
    State state = rank < board.count ? board.poll(rank) : kDropped;
    while (ballot(state > kOpen) != 0) {
      const unsigned starved = wait_for_blockers(board, first, state);
      if (starved == 0) break;
      search_ranks(board, neighbours, first, starved, Unblocked::keep);
      if (has_bit(starved, lane())) state = board.poll(rank);
    }
    const unsigned kept = ballot(state == kKept);
    if (lane() == 0) board.kept_bits[first / kWarp] = kept;
  }
  grid_barrier();
}

}  // namespace nms::cuda::tuned
