// Each rank's state and adjacency list. The list holds its blockers: the higher-ranked boxes that
// conflict with it. The search writes the lists, and resolve() reads them.
#pragma once

#include <algorithm>

#include "algorithms/cuda/tuned/ranks.cuh"

namespace nms::cuda::tuned {

// Lists start on a sector of memory, so that a short one touches only one.
inline constexpr int kSlotsPerSector = 8;

struct ConflictGraph : Ranks {
  ConflictGraph(Arena& arena, const Ranks& ranks)
      : Ranks(ranks),
        list_slots(
            std::min(kMinListSlots + kSpareListSlots / std::max(ranks.count, 1), kMaxListSlots) /
            kSlotsPerSector * kSlotsPerSector),
        lists(arena.take<int>(std::size_t{1} * list_slots * ranks.count)),
        undecided_bits(arena.take<unsigned>(ceil_div(ranks.count, kWarp))) {}

  __device__ State load_state(int rank) const { return load_state_at(states + rank); }
  __device__ void store_state(int rank, State state) const { store_state_at(states + rank, state); }

  __device__ int* list_of(int rank) const {
    return lists + std::size_t{static_cast<unsigned>(list_slots)} * static_cast<unsigned>(rank);
  }
  __device__ int list_length(State state) const {
    return min(max(state - kUndecided, 0), list_slots);
  }

  // Once a list is full, a new blocker replaces a pseudo-random entry if it ranks better, since
  // better ranks are likelier to be kept. That entry must already be written. This is known only
  // when one warp owns the list, and only for slots at least a warp's width behind.
  __device__ void add_blocker(int rank, unsigned slot, int blocker, bool is_warp_scope) const {
    if (slot < list_slots) {
      list_of(rank)[slot] = blocker;
    } else if (is_warp_scope && slot > kWarp) {
      const unsigned written = min(slot - kWarp, list_slots - 1);
      atomicMin(&list_of(rank)[1 + __umulhi(slot * 0x9e3779b9U, written)], blocker);
    }
  }

  // Slot 0 repeats the best-ranked of the blockers found, which is the likeliest to be kept.
  __device__ void close_list(int rank, int found, int best) const {
    if (found == 0) return store_state(rank, kKept);
    list_of(rank)[0] = best;
    store_state(rank, found < list_slots ? listed(1 + found) : kOverflowed);
  }

  int list_slots;
  int* lists;
  unsigned* undecided_bits;  // A mask for each word of ranks.
};

// A Refinement is a second test, on the pairs that pass the pair test: policies/measured.cuh has
// it. The IoU of axis-aligned boxes needs none.
struct Unrefined {
  template <class Rule>
  __device__ void bind(const Rule& /*rule*/) {}

  template <class Entry>
  __device__ bool confirms(const Ranks& /*ranks*/, const Entry& /*higher*/,
                           const Entry& /*lower*/) const {
    return true;
  }
};

template <class T, bool kPlain, class Refinement>
struct SearchGraph : ConflictGraph {
  ScreenedTest<T, kPlain> test;
  Refinement refinement;
};

}  // namespace nms::cuda::tuned
