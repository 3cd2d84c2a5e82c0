// Where cuda-bitmask's words lie, and the host's walk over them.
//
// The mask is cut into tiles of 64 x 64 ranks. A rank only meets later ranks of its own image, so
// a row of tiles is stored from the diagonal on, and only as far as the longest image reaches.
#pragma once

#include <cstdint>

#include "algorithms/scalar.hpp"

namespace nms::cuda {

struct BitmaskLayout {
  static constexpr int kTile = 64;

  BitmaskLayout(int ranks, int longest_image)
      : ranks(ranks),
        tiles((ranks + kTile - 1) / kTile),
        band(lesser(tiles, (longest_image + kTile - 1) / kTile + 1)) {}

  // Words a rank has in this row of tiles.
  NMS_HOST_DEVICE int width(int tile) const { return lesser(band, tiles - tile); }

  // In 64 bits: a full mask passes 2^31 words at a few hundred thousand boxes.
  NMS_HOST_DEVICE std::int64_t first_word(int rank) const {
    const int tile = rank / kTile;
    const std::int64_t narrowed = greater(tile - 1 - (tiles - band), 0);
    const std::int64_t before = std::int64_t{tile} * band - narrowed * (narrowed + 1) / 2;
    return before * kTile + std::int64_t{rank % kTile} * width(tile);
  }

  std::int64_t words() const { return first_word(tiles * kTile); }

  int ranks;
  int tiles;
  int band;
};

// Clears `alive` for each rank that a live rank's words mark. `removed` has a word for each tile.
inline void walk_bitmask(const BitmaskLayout layout, const std::uint64_t* mask,
                         std::uint64_t* removed, bool* alive) {
  for (int tile = 0; tile < layout.tiles; ++tile) removed[tile] = 0;
  for (int rank = 0; rank < layout.ranks; ++rank) {
    const int tile = rank / BitmaskLayout::kTile;
    if (((removed[tile] >> (rank % BitmaskLayout::kTile)) & 1) != 0) alive[rank] = false;
    if (!alive[rank]) continue;
    const std::uint64_t* words = mask + layout.first_word(rank);
    const int width = layout.width(tile);
    for (int i = 0; i < width; ++i) removed[tile + i] |= words[i];
  }
}

}  // namespace nms::cuda
