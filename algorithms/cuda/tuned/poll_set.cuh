// How a warp watches the states of its ranks' blockers.
#pragma once

#include "algorithms/cuda/tuned/conflict_graph.cuh"

namespace nms::cuda::tuned {

// The blockers that a warp is polling, up to kPolledPerLane for each lane. Entries from all 32
// lists are spread evenly over the lanes, so one long list takes no longer than many short ones. A
// decided blocker leaves the set, and an unread list entry takes its place.
class PollSet {
 public:
  // `first` is the word's first rank. `position` and `length` are those of this lane's list.
  // Blockers from `first_near` on are not polled, but noted in masks.
  __device__ PollSet(const ConflictGraph& graph, Lists lists, int first, int first_near,
                     int position, int length)
      : graph_(graph),
        lists_(lists),
        first_(first),
        first_near_(first_near),
        position_(position),
        end_(length) {
    for (unsigned& entry : entries_) entry = kVacant;
    near()[lane()] = {};
    __syncwarp();
  }

  struct PollResult {
    bool is_suppressed;
    bool waits;
  };

  // Loads every polled state, and reports on this lane's own rank. `undecided` has a bit for each
  // lane whose blockers still matter. With `awaits_news`, it loads until some state is decided.
  __device__ PollResult poll(unsigned undecided, bool awaits_news) {
    if (!has_bit(undecided, lane())) next_ = end_;
    bool has_entries = false;
#pragma unroll
    for (unsigned& entry : entries_) {
      if (!has_bit(undecided, entry % kWarp)) entry = kVacant;
      has_entries |= entry != kVacant;
    }
    awaits_news &= ballot(has_entries) != 0;
    if (ballot(next_ < end_) != 0) {
      fill_vacancies();
      awaits_news = false;
    }
    State states[kPolledPerLane];
    for (bool has_news = false;;) {
#pragma unroll
      for (int k = 0; k < kPolledPerLane; ++k)
        states[k] = entries_[k] != kVacant ? graph_.load_state(entries_[k] / kWarp) : kDropped;
#pragma unroll
      for (int k = 0; k < kPolledPerLane; ++k)
        has_news |= entries_[k] != kVacant && states[k] != kUndecided;
      if (!awaits_news || ballot(has_news) != 0) break;
    }
    unsigned suppressed = 0;
    unsigned waiting = 0;
#pragma unroll
    for (int k = 0; k < kPolledPerLane; ++k) {
      const unsigned owner = 1U << entries_[k] % kWarp;
      if (states[k] == kKept) suppressed |= owner;
      if (states[k] == kUndecided) waiting |= owner;
      if (states[k] != kUndecided) entries_[k] = kVacant;
    }
    return {has_bit(warp_reduce(suppressed, cg::bit_or<unsigned>()), lane()),
            has_bit(warp_reduce(waiting, cg::bit_or<unsigned>()), lane()) || next_ < end_};
  }

  struct alignas(8) NearBlockers {
    unsigned in_word_before;
    unsigned in_word;
  };

  // Of this lane, as far as its list has been read.
  __device__ NearBlockers near_blockers() const { return near()[lane()]; }

 private:
  static constexpr unsigned kVacant = ~0U;

  __device__ static NearBlockers* near() {
    return in_shared_memory<NearBlockers[kWarpsPerBlock][kWarp]>()[warp_in_block()];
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
      const int position = from_lane(position_, owners[k]);
      blockers[k] = takes ? lists_.at(position, slot) : kNoRank;
    }
    next_ += min(max(vacancies - before, 0), unread);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < kPolledPerLane; ++k) {
      if (blockers[k] >= first_near_) {
        NearBlockers& masks = near()[owners[k]];
        atomicOr(blockers[k] >= first_ ? &masks.in_word : &masks.in_word_before,
                 1U << static_cast<unsigned>(blockers[k]) % kWarp);
      } else if (blockers[k] != kNoRank) {
        entries_[k] = static_cast<unsigned>(blockers[k]) * kWarp + owners[k];
      }
    }
    __syncwarp();
  }

  const ConflictGraph& graph_;
  Lists lists_;
  int first_;
  int first_near_;
  int position_;
  int next_ = 0;
  int end_;
  unsigned entries_[kPolledPerLane];  // A blocker's rank x 32 + the lane that lists it.
};

}  // namespace nms::cuda::tuned
