// The way for a few thousand rows: sort by counting, then a block decides each tile of ranks and
// writes its rows. It takes one barrier and no index.
#pragma once

#include "algorithms/cuda/tuned/class_cap.cuh"
#include "algorithms/cuda/tuned/tile.cuh"
#include "algorithms/spatial_grid.hpp"

namespace nms::cuda::tuned {

template <class T>
class Tiled {
 public:
  static bool takes(int count, int blocks) {
    return count <= kTileRanks * std::min(blocks, kMostTiles);
  }

  Tiled(Arena& arena, const Shape& shape, const PairTest<T>& pair)
      : grid_(pair),
        board_(arena, shape),
        class_capped_(arena.take<unsigned>(kMostTileWords)),
        scratch_(arena.take<int>(2 * shape.count + 1)) {}

  template <class Key>
  __device__ void run(const BoxInput<T>& input, const TypedRule<T>& rule,
                      const Output& output) const {
    for_each_index_alongside(kMostTileWords, [&](int word) {
      board_.marks[word] = {0, kAllLanes};
    });
    const int share = ceil_div(input.count, gridDim.x);
    if (const int row = blockIdx.x * share + thread_in_block();
        thread_in_block() < share && row < input.count) {
      prefetch(input.boxes + row);
    }
    sort_by_counting<Key>(
        input.count, [&](int row) { return rank_key<Key>(input, rule, row); },
        [&](int rank, Key key) {
          const Row<T> row(input, rule, key.number());
          board_.template place<T>(rank, key, row.state);
          board_.boxes[rank] = row.box;
          board_.cores[rank] = row.state == kOpen ? grid_.core_of(row.box) : nowhere<T>();
          if (board_.has_groups) board_.groups[rank] = row.group;
        });
    grid_barrier();

    Shared& shared = in_shared_memory<Shared>();
    const RankBits bits{shared.kept, shared.image_starts, nullptr};
    const int first_word = blockIdx.x * kWordsPerTile;
    const Words own{first_word, min(first_word + kWordsPerTile, board_.words())};
    const bool has_tile = own.begin < own.end;
    if (has_tile) {
      if (caps_each_image(input, rule)) mark_image_starts(board_, {0, own.end}, bits);
      Tile<T>(board_, rule.pair).decide(rule.top_k, bits.kept);
    }
    if (rule.max_per_class < input.count)
      cap_own_classes(input, own, rule.max_per_class, bits.kept);
    if (has_tile) emit(board_, bits, own, rule.max_out, caps_each_image(input, rule), output);
  }

 private:
  struct Shared {
    unsigned kept[kMostTileWords];
    unsigned image_starts[kMostTileWords];
  };

  // The whole grid does this, on one copy of the bits.
  __device__ void cap_own_classes(const BoxInput<T>& input, Words own, int cap,
                                  unsigned* kept) const {
    const int word = thread_in_block();
    if (word >= own.begin && word < own.end) class_capped_[word] = kept[word];
    grid_barrier();
    cap_classes(input, board_, class_capped_, cap, scratch_,
                [](int count, auto key_of, auto place) {
                  sort_by_counting<NarrowKey>(count, key_of, place);
                });
    if (word < own.end) kept[word] = class_capped_[word];
    __syncthreads();
  }

  SpatialGrid<T> grid_;
  TileBoard<T> board_;
  unsigned* class_capped_;
  int* scratch_;
};

}  // namespace nms::cuda::tuned
