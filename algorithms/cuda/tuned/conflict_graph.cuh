// Each rank's state and adjacency list. The list holds its blockers: the higher-ranked boxes that
// conflict with it. The search writes the lists, and resolve() reads them.
#pragma once

#include <algorithm>
#include <type_traits>

#include "algorithms/cuda/tuned/ranks.cuh"

namespace nms::cuda::tuned {

// Lists start on a sector of memory, so that a short one touches only one.
inline constexpr int kSlotsPerSector = 8;

struct alignas(16) ListHead {
  int count;     // Of the blockers found, repeats included. With too many, the list has overflowed.
  int best;      // The best-ranked of them, which is the likeliest to be kept.
  int position;  // Of the box in the index, which says where its list lies.
};

// The boxes of the index share the lists' memory equally, so a thinned-out crowd has long lists.
struct Lists {
  __device__ int* at(int position) const {
    return memory + std::size_t{static_cast<unsigned>(slots)} * static_cast<unsigned>(position);
  }

  int* memory;
  int slots;  // Of each list.
};

struct ConflictGraph : Ranks {
  ConflictGraph(Arena& arena, const Ranks& ranks)
      : Ranks(ranks),
        list_sectors(static_cast<int>(std::min(std::size_t{kMinListSlots} * count + kSpareListSlots,
                                               std::size_t{kMaxListSlots} * count) /
                                      kSlotsPerSector)),
        list_memory(arena.take<int>(std::size_t{kSlotsPerSector} * list_sectors)),
        heads(arena.take<ListHead>(count)),
        undecided_bits(arena.take<unsigned>(ceil_div(count, kWarp))) {}

  __device__ State load_state(int rank) const { return load_state_at(states + rank); }
  __device__ void store_state(int rank, State state) const { store_state_at(states + rank, state); }

  __device__ Lists lists_for(int boxes) const {
    // A quick division, which must not round up.
    const float sectors = 0.99F * __fdividef(list_sectors, max(boxes, kWarp));
    return {list_memory, max(static_cast<int>(sectors) * kSlotsPerSector, kMinListSlots)};
  }

  int list_sectors;
  int* list_memory;          // It is scratch while there are no lists.
  ListHead* heads;           // By rank.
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

template <class Refinement>
inline constexpr bool kIsRefined = !std::is_same_v<Refinement, Unrefined>;

// A lane tests this many entries at once. A second test is slow, so there each pair gets a lane.
template <class T, class Refinement>
inline constexpr int kEntriesPerChunk = kIsRefined<Refinement> ? 1 : kChunkBytes / sizeof(Box<T>);

template <class T, bool kPlain, class Refinement>
struct SearchGraph : ConflictGraph {
  template <class Entry>
  __device__ bool conflict(const Entry& higher, const Entry& lower) const {
    return test.exceeded_by(higher.box, lower.box) && refinement.confirms(*this, higher, lower);
  }

  ScreenedTest<T, kPlain> test;
  Refinement refinement;
};

}  // namespace nms::cuda::tuned
