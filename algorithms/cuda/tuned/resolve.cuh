// Step 3: decide by dataflow. A rank is dropped when a blocker is kept, and kept when all its
// blockers are dropped.
//
// A warp takes 32 consecutive ranks. Blockers among them pass through ballots, so a long chain
// crosses global memory once in 32 links. Warps take their tiles in ascending order and are all
// resident, so the best undecided rank always has a warp, and waits for nobody.
#pragma once

#include "algorithms/cuda/tuned/search.cuh"

namespace nms::cuda::tuned {

// What a lane learns from one page of its list.
struct Glance {
  bool finds_kept = false;  // In an earlier tile.
  bool finds_open = false;  // Likewise.
  unsigned lanes = 0;       // Its blockers in this tile.

  __device__ bool all_dropped(unsigned dropped_lanes) const {
    return !finds_open && (lanes & ~dropped_lanes) == 0;
  }
};

template <class T, class Neighbours>
__device__ Glance glance_at(const Board<T>& board, const Neighbours& neighbours, int first,
                            int page, int listed) {
  // Each round of loads is a loop of its own, so that they are all in flight at once.
  const int* const entries = &board.blocker(first + lane(), page);
  int ranks[kListPage];
  State states[kListPage];
#pragma unroll
  for (int k = 0; k < kListPage; ++k) ranks[k] = page + k < listed ? entries[k * kWarp] : -1;
#pragma unroll
  for (int k = 0; k < kListPage; ++k) ranks[k] = neighbours.rank_of_blocker(ranks[k]);
  Glance glance;
#pragma unroll
  for (int k = 0; k < kListPage; ++k) {
    if (ranks[k] >= first) glance.lanes |= 1U << (ranks[k] - first);
    states[k] = ranks[k] >= 0 && ranks[k] < first ? board.poll(ranks[k]) : kDropped;
  }
  int seen = 0;
#pragma unroll
  for (int k = 0; k < kListPage; ++k) {
    glance.finds_kept |= states[k] == kKept;
    seen |= states[k];
  }
  glance.finds_open = seen >= kOpen;
  return glance;
}

// Passes decisions along the lanes until none follows, and returns the dropped lanes. `sees_all`
// says that the glance covers every blocker not known to be dropped.
__device__ inline unsigned settle(const Glance& glance, bool sees_all, State& state) {
  if (glance.finds_kept) state = kDropped;
  unsigned kept = ballot(state == kKept);
  unsigned dropped = 0;
  unsigned before = 0;
  do {
    before = kept | dropped;
    if (state > kOpen && (glance.lanes & kept) != 0) state = kDropped;
    dropped = ballot(state == kDropped);
    if (state > kOpen && sees_all && glance.all_dropped(dropped)) state = kKept;
    kept = ballot(state == kKept);
  } while ((kept | dropped) != before);
  return dropped;
}

// A lane goes round the pages of its list rather than wait on one, since any may hold a kept rank.
template <class T, class Neighbours>
__device__ State resolve_tile(const Board<T>& board, const Neighbours& neighbours, int first) {
  const int rank = first + lane();
  State state = rank < board.count ? board.poll(rank) : kDropped;
  int cleared = 0;  // The slots before this one hold only dropped ranks.
  int page = 0;
  while (ballot(state > kOpen) != 0) {
    const int listed = board.listed(state);
    const bool is_last_page = page + kListPage >= listed;
    const Glance glance = glance_at(board, neighbours, first, page, listed);
    const unsigned dropped =
        settle(glance, page == cleared && is_last_page && state != kOverflowed, state);
    if (listed > 0 && state < kOpen) board.publish(rank, state);
    if (state > kOpen) {
      if (page == cleared && glance.all_dropped(dropped)) cleared += kListPage;
      page = is_last_page ? cleared : page + kListPage;
    }

    // A list that overflowed cannot keep its rank. Once a page of it is dropped, it is made anew.
    const unsigned starved = ballot(state == kOverflowed && cleared > 0);
    if (starved == 0) continue;
    search_ranks(board, neighbours, first, starved, Unblocked::keep);
    if (has_bit(starved, lane())) {
      state = board.poll(rank);
      cleared = page = 0;
    }
  }
  return state;
}

// Decides every rank that has been searched, and fills kept_bits. Ends with a barrier.
template <class T, class Neighbours>
__device__ void resolve(const Board<T>& board, const Neighbours& neighbours) {
  for (int first = grid_warp() * kWarp; first < board.count; first += grid_warps() * kWarp) {
    const unsigned kept = ballot(resolve_tile(board, neighbours, first) == kKept);
    if (lane() == 0) board.kept_bits[first / kWarp] = kept;
  }
  grid_barrier();
}

}  // namespace nms::cuda::tuned
