// The global memory of the tiled path: the boxes in rank order, and each word's masks.
#pragma once

#include "algorithms/cuda/tuned/ranks.cuh"
#include "algorithms/cuda/tuned/resolve_word.cuh"

namespace nms::cuda::tuned {

inline constexpr int kWordsPerTile = kTileRanks / kWarp;
inline constexpr int kMaxTileWords = kMaxTiles * kWordsPerTile;

// A box's core is a smaller box about its centre, such that conflicting boxes have touching cores.
// This is the core of a box that is already decided: it touches nothing and widens no bounds.
template <class T>
__device__ Box<T> nowhere() {
  constexpr T kFar = Scalar<T>::kLargest;
  return {kFar, kFar, -kFar, -kFar};
}

template <class T>
struct TileState : Ranks {
  TileState(Arena& arena, const Shape& shape)
      : Ranks(take_ranks(arena, shape)),
        has_groups(shape.has_classes || shape.has_images),
        boxes(arena.take<Box<T>>(count)),
        cores(arena.take<Box<T>>(count)),
        groups(arena.take<Group>(count)),
        masks(arena.take<RankMasks>(kMaxTileWords)) {}

  __device__ Group group(int rank) const { return has_groups ? groups[rank] : Group{}; }

  // Both masks move in one 64-bit access, so they are always consistent and need no fence.
  __device__ RankMasks load_masks(int word) const {
    return copy_bits<RankMasks, std::uint64_t>(
        reinterpret_cast<volatile std::uint64_t*>(masks)[word]);
  }
  __device__ void store_masks(int word, RankMasks known) const {
    reinterpret_cast<volatile std::uint64_t*>(masks)[word] = copy_bits<std::uint64_t>(known);
  }

  bool has_groups;
  Box<T>* boxes;
  Box<T>* cores;
  Group* groups;
  RankMasks* masks;  // They start with every rank undecided.
};

}  // namespace nms::cuda::tuned
