// A first try at resolving, for a sparse graph of a few ten thousand ranks. Its chains are short,
// and most warps would have no word. So several lanes take each rank, and read the states of its
// blockers again and again. Such a sweep takes far fewer instructions than a PollSet's poll.
#pragma once

#include "algorithms/cuda/tuned/conflict_graph.cuh"
#include "algorithms/cuda/tuned/relay.cuh"

namespace nms::cuda::tuned {

// One lane's share of a list. It holds a few blockers, and takes the next once all are dropped.
class SweptBlockers {
 public:
  __device__ SweptBlockers(Lists lists, int position, int length, int part, int lanes)
      : lists_(lists),
        position_(position),
        length_(length),
        next_(part * kSweptPerLane),
        lanes_(lanes) {
    for (int& blocker : blockers_) blocker = kNoRank;
  }

  // The states of the blockers, ORed together. Those not yet read count as undecided.
  __device__ unsigned sweep(const ConflictGraph& graph) {
    static_assert(kDropped == 0 && (kKept & kUndecided) == 0);
    if ((seen_ & kUndecided) == 0 && next_ < length_) take_next();
    State states[kSweptPerLane];
#pragma unroll
    for (int k = 0; k < kSweptPerLane; ++k)
      states[k] = blockers_[k] != kNoRank ? graph.load_state(blockers_[k]) : kDropped;
    seen_ = 0;
#pragma unroll
    for (int k = 0; k < kSweptPerLane; ++k) {
      seen_ |= states[k];
      if (states[k] == kDropped) blockers_[k] = kNoRank;
    }
    return next_ < length_ ? seen_ | kUndecided : seen_;
  }

 private:
  __device__ void take_next() {
    static_assert(kSlotsPerSector % kSweptPerLane == 0);
    const int* const slots = &lists_.at(position_, next_);
#pragma unroll
    for (int k = 0; k < kSweptPerLane; ++k) blockers_[k] = next_ + k < length_ ? slots[k] : kNoRank;
    next_ += lanes_ * kSweptPerLane;
  }

  Lists lists_;
  int position_;
  int length_;
  int next_;
  int lanes_;
  int blockers_[kSweptPerLane];
  unsigned seen_ = 0;
};

// Whether the grid has two lanes for each rank, and the index promises short lists.
__device__ inline bool suits_sweeps(const ConflictGraph& graph, float pairs) {
  return 2 * graph.words() <= grid_warps() && pairs <= kSweptPairsPerThread * kThreads * gridDim.x;
}

// Decides what it can of the block's words, within each image's `depth` best ranks. It gives up
// after some sweeps, so it never waits for another block. Returns whether it has decided all, and
// the Relay then has their states.
__device__ inline bool sweep_lists(const ConflictGraph& graph, Lists lists, int depth) {
  constexpr int kMaxShift = 2;
  static_assert(kWarpsPerBlock >> kMaxShift >= kRelayedWords);
  const int shift = graph.words() << kMaxShift <= grid_warps() ? kMaxShift : 1;
  const int lanes = 1 << shift;
  const int part = lane() & (lanes - 1);
  const unsigned mates = ((1U << lanes) - 1) << (lane() - part);
  const int own = thread_in_block() >> shift;
  const int rank = Relay::first_word(own / kWarp) * kWarp + own % kWarp;

  State state = rank < graph.count ? graph.load_state(rank) : kDropped;
  const bool is_due = rank < graph.count && graph.within(rank, depth);
  const int position = is_due ? graph.positions[rank] : 0;
  const auto is_open = [&] { return is_due && state == kUndecided; };
  const ListHead head = is_open() ? graph.heads[position] : ListHead{};
  __syncwarp();
  // As in follow_lists(), but all ranks start together, so no blocker's state is known yet.
  if (is_open() && head.count == 0) graph.store_state(rank, state = kKept);
  if (is_open() && graph.has_no_blocker(head.best)) graph.store_state(rank, state = kDropped);

  // A PollSet is better at long lists, and at long chains.
  const bool is_long = is_open() && head.count > min(kMaxSweptPerLane * lanes, lists.slots);
  const bool is_chain = __popc(ballot(is_open() && rank - head.best <= kChainGap)) > kChainLanes;
  if (__syncthreads_or(is_long || is_chain)) return false;

  SweptBlockers blockers(lists, position, head.count, part, lanes);
  for (int sweep = 0; sweep < kMaxSweeps && ballot(is_open()) != 0; ++sweep) {
    const unsigned seen = is_open() ? blockers.sweep(graph) : 0;
    const bool is_suppressed = (ballot((seen & kKept) != 0) & mates) != 0;
    const bool waits = (ballot((seen & kUndecided) != 0) & mates) != 0;
    if (is_open() && (is_suppressed || !waits))
      graph.store_state(rank, state = is_suppressed ? kDropped : kKept);
  }
  if (part == 0) Relay::set(own, state);
  return !__syncthreads_or(is_open());
}

}  // namespace nms::cuda::tuned
