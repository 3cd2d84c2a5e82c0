// Each rank's state and adjacency list. The list holds its blockers: the higher-ranked boxes that
// conflict with it. The search writes the lists, and resolve() reads them.
#pragma once

#include <algorithm>
#include <type_traits>

#include "algorithms/cuda/tuned/ranks.cuh"

namespace nms::cuda::tuned {

// A list is stored in pieces of one sector of memory.
inline constexpr int kSlotsPerSector = 8;

struct alignas(8) ListHead {
  int count;  // Of the blockers found, repeats included. With too many, the list has overflowed.
  int best;   // The best-ranked of them, which is the likeliest to be kept.
};

// The boxes of the index share the lists' memory equally, so a thinned-out crowd has long lists.
// Most lists are short, so the first sectors of all lie together, then the second ones, and so on.
struct Lists {
  __device__ int& at(int position, int slot) const {
    static_assert(std::size_t{kMinListSlots} * kMaxRows + kSpareListSlots < 1ULL << 32);
    const unsigned in_sector = static_cast<unsigned>(slot) % kSlotsPerSector;
    return memory[(slot - in_sector) * boxes + static_cast<unsigned>(position) * kSlotsPerSector +
                  in_sector];
  }

  int* memory;
  unsigned boxes;
  int slots;  // Of each list.
};

struct ConflictGraph : Ranks {
  ConflictGraph(Arena& arena, const Shape& shape)
      : Ranks(take_ranks(arena, shape, kMaxRowsWithSpreadStates)),
        list_sectors(static_cast<int>(std::min(std::size_t{kMinListSlots} * count + kSpareListSlots,
                                               std::size_t{kMaxListSlots} * count) /
                                      kSlotsPerSector)),
        list_memory(arena.take<int>(std::size_t{kSlotsPerSector} * list_sectors)),
        heads(arena.take<ListHead>(count)),
        positions(arena.take<int>(count)),
        undecided_bits(arena.take<unsigned>(ceil_div(count, kWarp))) {}

  // Makes every rank undecided. Whole sectors are far quicker to write than a byte of each.
  __device__ void clear_states() const {
    constexpr unsigned kFour = kUndecided * 0x01010101U;
    for_each_index_alongside(ceil_div(count << state_shift, sizeof(uint4)), [&](int i) {
      reinterpret_cast<uint4*>(states)[i] = {kFour, kFour, kFour, kFour};
    });
  }

  __device__ State load_state(int rank) const { return load_state_at(&state_of(rank)); }
  __device__ void store_state(int rank, State state) const {
    store_state_at(&state_of(rank), state);
  }

  __device__ void clear_list(int position) const { heads[position] = {0, kNoLimit}; }

  // A rank without a blocker is kept, even before its state shows it. The rank must be in the
  // index.
  __device__ bool has_no_blocker(int rank) const { return heads[positions[rank]].best == kNoLimit; }

  __device__ Lists lists_for(int boxes) const {
    // A quick division, which must not round up.
    const float sectors = 0.99F * __fdividef(list_sectors, max(boxes, kWarp));
    return {list_memory, static_cast<unsigned>(boxes),
            max(static_cast<int>(sectors) * kSlotsPerSector, kMinListSlots)};
  }

  int list_sectors;
  int* list_memory;          // It is scratch while there are no lists.
  ListHead* heads;           // By position in the index, as the lists are.
  int* positions;            // By rank.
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

  // Without a refinement it may miss a pair near the threshold, which spares it a division.
  template <class Entry>
  __device__ bool surely_conflict(const Entry& higher, const Entry& lower) const {
    const auto verdict = test.screen(higher.box, lower.box);
    if constexpr (kIsRefined<Refinement>) return verdict.is_possible && conflict(higher, lower);
    return verdict.is_possible & verdict.is_certain;
  }

  ScreenedTest<T, kPlain> test;
  Refinement refinement;
};

}  // namespace nms::cuda::tuned
