// Resolves the conflict graph. A rank is dropped when a blocker is kept, and kept when all its
// blockers are dropped.
//
// A warp takes a word of 32 ranks and polls the states of their blockers. Blockers within the word
// are resolved with ballots, so a long chain goes through global memory once in 32 links. There is
// no deadlock: all warps are resident and take their words in ascending order, so the best
// undecided rank always has a warp, and has no undecided blocker.
#pragma once

#include "algorithms/cuda/tuned/emit.cuh"
#include "algorithms/cuda/tuned/resolve_word.cuh"
#include "algorithms/cuda/tuned/search.cuh"

namespace nms::cuda::tuned {

// The blockers that a warp is polling, up to kPolledPerLane for each lane. Entries from all 32
// lists are spread evenly over the lanes, so one long list takes no longer than many short ones. A
// decided blocker leaves the set, and an unread list entry takes its place.
class PollSet {
 public:
  // `first` is the word's first rank. Entries `next` to `end` of this lane's list are to be polled.
  __device__ PollSet(const ConflictGraph& graph, int first, int next, int end)
      : graph_(graph), first_(first), next_(next), end_(end) {
    for (unsigned& entry : entries_) entry = kVacant;
    in_word()[lane()] = 0;
    __syncwarp();
  }

  struct PollResult {
    bool is_suppressed;
    bool waits;
  };

  // Loads every polled state once, and reports on this lane's own rank. `undecided` has a bit for
  // each lane whose blockers still matter.
  __device__ PollResult poll(unsigned undecided) {
    if (!has_bit(undecided, lane())) next_ = end_;
    if (ballot(next_ < end_) != 0) fill_vacancies();
    State states[kPolledPerLane];
#pragma unroll
    for (int k = 0; k < kPolledPerLane; ++k) {
      const bool matters = entries_[k] != kVacant && has_bit(undecided, entries_[k] % kWarp);
      states[k] = matters ? graph_.load_state(entries_[k] / kWarp) : kDropped;
    }
    unsigned suppressed = 0;
    unsigned waiting = 0;
#pragma unroll
    for (int k = 0; k < kPolledPerLane; ++k) {
      const unsigned owner = 1U << entries_[k] % kWarp;
      if (states[k] == kKept) suppressed |= owner;
      if (!is_decided(states[k])) waiting |= owner;
      if (is_decided(states[k])) entries_[k] = kVacant;
    }
    return {has_bit(warp_reduce(suppressed, cg::bit_or<unsigned>()), lane()),
            has_bit(warp_reduce(waiting, cg::bit_or<unsigned>()), lane()) || next_ < end_};
  }

  // The lane's blockers among the warp's own ranks, as far as its list has been read.
  __device__ unsigned blockers_in_word() const { return in_word()[lane()]; }

 private:
  static constexpr unsigned kVacant = ~0U;

  struct Shared {
    unsigned in_word[kWarpsPerBlock][kWarp];
  };

  __device__ static unsigned* in_word() {
    return in_shared_memory<Shared>().in_word[warp_in_block()];
  }

  __device__ void fill_vacancies() {
    const int unread = end_ - next_;
    const int before = warp_inclusive_scan(unread) - unread;
    const int total = warp_reduce(unread, cg::plus<int>());
    int vacancies = 0;
    int owners[kPolledPerLane];
    int blockers[kPolledPerLane];
#pragma unroll
    for (int k = 0; k < kPolledPerLane; ++k) {
      const unsigned vacant = ballot(entries_[k] == kVacant);
      const int item = vacancies + __popc(vacant & lower_lanes());
      vacancies += __popc(vacant);
      owners[k] = 0;
#pragma unroll
      for (int step = kWarp / 2; step > 0; step /= 2) {
        if (from_lane(before, owners[k] + step) <= item) owners[k] += step;
      }
      const int slot = item + from_lane(next_ - before, owners[k]);
      const bool takes = entries_[k] == kVacant && item < total;
      blockers[k] = takes ? graph_.list_of(first_ + owners[k])[slot] : kNoRank;
    }
    next_ += min(max(vacancies - before, 0), unread);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < kPolledPerLane; ++k) {
      if (blockers[k] >= first_) {
        atomicOr(&in_word()[owners[k]], 1U << (blockers[k] - first_));
      } else if (blockers[k] != kNoRank) {
        entries_[k] = static_cast<unsigned>(blockers[k]) * kWarp + owners[k];
      }
    }
    __syncwarp();
  }

  const ConflictGraph& graph_;
  int first_;
  int next_;
  int end_;
  unsigned entries_[kPolledPerLane];  // A blocker's rank x 32 + the lane that lists it.
};

// Polls until every rank of the word that has a list is decided, or until some list is exhausted. A
// list is exhausted if it overflowed and all the blockers on it have been dropped. Its rank may
// have others, so the caller must search again.
__device__ inline RankMasks follow_lists(const ConflictGraph& graph, int first,
                                         unsigned& exhausted) {
  const int rank = first + lane();
  State state = rank < graph.count ? graph.load_state(rank) : kDropped;
  if (has_list(state) && graph.load_state(graph.list_of(rank)[0]) == kKept)
    graph.store_state(rank, state = kDropped);

  // Slot 0 repeats the best blocker and was just checked, so it is skipped. An overflowed list may
  // hold that blocker nowhere else, so there it is polled too.
  const int first_slot = has_list(state) && state != kOverflowed ? 1 : 0;
  PollSet poll_set(graph, first, first_slot, graph.list_length(state));
  for (unsigned undecided = ballot(has_list(state));;) {
    const auto polled = poll_set.poll(undecided);
    const unsigned blockers = poll_set.blockers_in_word();
    // A kUndecided rank belongs to a later wave. It stays open, and the loop does not wait for it.
    const RankMasks masks =
        resolve_word(blockers, state != kDropped && !polled.is_suppressed,
                     polled.waits || state == kUndecided || state == kOverflowed);
    if (has_list(state) && !has_bit(masks.undecided, lane())) {
      graph.store_state(rank, state = has_bit(masks.kept, lane()) ? kKept : kDropped);
    }
    undecided = ballot(has_list(state));
    exhausted = ballot(state == kOverflowed && !polled.waits && (blockers & masks.undecided) == 0);
    if (undecided == 0 || exhausted != 0) return masks;
  }
}

// Decides every rank that has been searched, and writes the masks of kept and undecided ranks.
// entry_of(rank) gives a rank's box. Ends with a grid barrier.
template <class T, bool kPlain, class Refinement, class EntryOf>
__device__ void resolve(const SearchGraph<T, kPlain, Refinement>& graph,
                        const CellIndex<T, kPlain>& index, EntryOf entry_of, int top_k,
                        const RankBits& bits) {
  for (int word = grid_warp(); word < graph.words();) {
    const unsigned starts = image_starts_in(graph, word);
    const int rank = word * kWarp + lane();
    const unsigned in_top_k = ballot(rank < graph.count && graph.within(rank, top_k));
    unsigned exhausted = 0;
    const RankMasks masks = follow_lists(graph, word * kWarp, exhausted);
    if (exhausted != 0) {
      const int batch = batch_for<T>(__popc(exhausted));
      for (int skipped = 0; skipped < __popc(exhausted); skipped += batch) {
        const int own = __fns(exhausted, 0, skipped + (lane() & (batch - 1)) + 1);
        search_batch<Search::relist>(
            graph, index, own >= 0 ? entry_of(word * kWarp + own) : Entry<T>{.rank = kNoRank},
            batch, true);
      }
      continue;
    }
    if (lane() == 0) {
      bits.kept[word] = masks.kept & in_top_k;
      bits.image_starts[word] = starts;
      graph.undecided_bits[word] = masks.undecided & in_top_k;
    }
    word += grid_warps();
  }
  grid_barrier();
}

}  // namespace nms::cuda::tuned
