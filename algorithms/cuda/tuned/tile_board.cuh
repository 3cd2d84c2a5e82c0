// What the tiles share: the boxes in rank order, and what is known of each.
#pragma once

#include "algorithms/cuda/tuned/ranks.cuh"
#include "algorithms/cuda/tuned/settle.cuh"

namespace nms::cuda::tuned {

inline constexpr int kWordsPerTile = kTileRanks / kWarp;
inline constexpr int kMostTileWords = kMostTiles * kWordsPerTile;

// The core of a box that is not open. It is near nothing and widens no bounds.
template <class T>
__device__ Box<T> nowhere() {
  constexpr T kFar = Scalar<T>::kLargest;
  return {kFar, kFar, -kFar, -kFar};
}

template <class T>
struct TileBoard : Ranks {
  TileBoard(Arena& arena, const Shape& shape)
      : Ranks(take_ranks(arena, shape)),
        has_groups(shape.has_classes || shape.has_images),
        boxes(arena.take<Box<T>>(count)),
        cores(arena.take<Box<T>>(count)),
        groups(arena.take<Group>(count)),
        marks(arena.take<Marks>(kMostTileWords)) {}

  __device__ Group group(int rank) const { return has_groups ? groups[rank] : Group{}; }

  // One access moves both halves, so a word's marks need no ordering.
  __device__ Marks poll(int word) const {
    return copy_bits<Marks, std::uint64_t>(reinterpret_cast<volatile std::uint64_t*>(marks)[word]);
  }
  __device__ void publish(int word, Marks known) const {
    reinterpret_cast<volatile std::uint64_t*>(marks)[word] = copy_bits<std::uint64_t>(known);
  }

  bool has_groups;
  Box<T>* boxes;
  Box<T>* cores;
  Group* groups;
  Marks* marks;  // They start with every rank open.
};

}  // namespace nms::cuda::tuned
