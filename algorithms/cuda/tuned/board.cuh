// What the steps share: the boxes in rank order, and what is known of each.
#pragma once

#include <algorithm>
#include <cstdint>

#include "algorithms/arena.hpp"
#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

// A rank's state. Only the warp that has the rank writes it, and kept and dropped are final, so
// other warps can poll it with no ordering. Above kOpen, it counts the rank's listed blockers:
// undecided higher-ranked boxes that conflict with it.
using State = std::uint8_t;
inline constexpr State kDropped = 0;
inline constexpr State kKept = 1;
inline constexpr State kOpen = 2;
inline constexpr State kOverflowed = kOpen + kMostListSlots + 1;

// Counts one rank's blockers during a search, in shared memory.
struct Tally {
  int count;
  int best;
};

template <class T>
struct Board {
  Board(Arena& arena, const Shape& shape, const PairTest<T>& pair)
      : count(shape.count),
        has_groups(shape.has_classes || shape.has_images),
        list_slots(
            std::min(kFewestListSlots + kSpareListSlots / std::max(count, 1), kMostListSlots)),
        pair(pair),
        boxes(arena.take<Box<T>>(count)),
        groups(arena.take<Group>(count)),
        rows(arena.take<int>(count)),
        states(arena.take<State>(count)),
        blockers(arena.take<int>(std::size_t{kWarp} * list_slots * ceil_div(count, kWarp))),
        kept_bits(arena.take<unsigned>(ceil_div(count, kWarp))) {}

  __device__ State poll(int rank) const { return static_cast<const volatile State*>(states)[rank]; }
  __device__ void publish(int rank, State state) const {
    static_cast<volatile State*>(states)[rank] = state;
  }

  __device__ Group group(int rank) const { return has_groups ? groups[rank] : Group{}; }

  // Whether the rank is among the `depth` best of its image.
  __device__ bool within(int rank, int depth) const {
    return rank < depth || group(rank - depth).image != group(rank).image;
  }

  // The lists of 32 ranks are interleaved, so that a warp reads one slot of each in one access.
  __device__ int& blocker(int rank, int slot) const {
    const std::size_t tile = rank / kWarp;
    return blockers[(tile * list_slots + slot) * kWarp + rank % kWarp];
  }

  __device__ void add_blocker(int rank, int other, Tally& tally) const {
    const int slot = 1 + atomicAdd(&tally.count, 1);
    if (slot < list_slots) blocker(rank, slot) = other;
    atomicMin(&tally.best, other);
  }

  // Slot 0 repeats the best-ranked blocker, which is the likeliest to be kept.
  __device__ void close_list(int rank, Tally tally) const {
    if (tally.count == 0) return publish(rank, kKept);
    blocker(rank, 0) = tally.best;
    publish(rank, tally.count < list_slots ? kOpen + 1 + tally.count : kOverflowed);
  }

  __device__ int listed(State state) const { return min(state - kOpen, list_slots); }

  int count;
  bool has_groups;
  int list_slots;
  PairTest<T> pair;
  Box<T>* boxes;
  Group* groups;  // Written only if has_groups.
  int* rows;
  State* states;
  int* blockers;
  unsigned* kept_bits;  // A word for every 32 ranks.
};

}  // namespace nms::cuda::tuned
