// The path for a few thousand rows: sort by counting, then one block decides each tile of ranks and
// writes its rows. It needs no index and one grid barrier, or more under max_per_class.
#pragma once

#include "algorithms/cuda/tuned/class_cap.cuh"
#include "algorithms/cuda/tuned/tile.cuh"
#include "algorithms/spatial_grid.hpp"

namespace nms::cuda::tuned {

template <class T, bool kPlain>
class Tiled {
 public:
  using Rule = KernelRule<T, kPlain>;
  static constexpr bool kTakesImages = true;

  static bool takes(int count, int blocks) {
    return count <= kTileRanks * std::min(blocks, kMaxTiles);
  }

  Tiled(Arena& arena, const Shape& shape, const PairTest<T>& pair)
      : test_(pair.template as<kPlain>()),
        grid_(test_.pair()),
        tiles_(arena, shape),
        barrier_counter_(arena.take<unsigned>(1)),
        class_capped_(arena.take<unsigned>(kMaxTileWords)),
        scratch_(arena.take<int>(2 * shape.count + 1)) {}

  __device__ void bind(int count, const Rule& /*rule*/) { tiles_.count = count; }

  __device__ __forceinline__ void run(const BoxInput<T>& input, const Rule& rule,
                                      const KeptRows& output) const {
    for_each_index_alongside(kMaxTileWords, [&](int word) { tiles_.masks[word] = {0, kAllLanes}; });
    with_key_type(input, [&](auto key) { rank_rows<decltype(key)>(input, rule); });
    first_grid_barrier(barrier_counter_);

    Shared& shared = in_shared_memory<Shared>();
    const RankBits bits{shared.kept, shared.image_starts, nullptr};
    const Range own = words_of_tile(tiles_);
    const bool has_tile = own.begin < own.end;
    if (has_tile) {
      if (caps_each_image(input, rule)) mark_image_starts(tiles_, {0, own.end}, bits);
      const bool has_one_cap = input.images == nullptr && rule.max_per_class >= input.count;
      Tile<T, kPlain>(tiles_, test_, has_one_cap ? rule.max_out : kNoLimit)
          .decide(rule.top_k, bits.kept);
      if (!caps_each_image(input, rule) && rule.max_per_class >= input.count) {
        if (warp_in_block() == kResolvingWarp)
          emit_by_warp(tiles_, own, bits.kept, rule.max_out, output);
        return;
      }
      gather_kept(tiles_, own.begin, bits.kept);
    }
    if (rule.max_per_class < input.count)
      cap_own_classes(input, own, rule.max_per_class, bits.kept);
    if (has_tile) emit(tiles_, bits, own, rule.max_out, caps_each_image(input, rule), output);
  }

 protected:
  struct Prepared {
    Box<T> box;
    Box<T> core;
    Group group;
    State state;
  };

  struct Shared {
    unsigned kept[kMaxTileWords];
    unsigned image_starts[kMaxTileWords];
  };

  // It is empty for a block without a tile.
  __device__ static Range words_of_tile(const TileState<T>& tiles) {
    const int first = blockIdx.x * kWordsPerTile;
    return {first, min(first + kWordsPerTile, tiles.words())};
  }

  __device__ Prepared prepare(const BoxInput<T>& input, const Rule& rule, int place) const {
    const Row<T> row(input, rule, place);
    return {row.box, row.state == kUndecided ? grid_.core_of(row.box) : nowhere<T>(), row.group,
            row.state};
  }

  __device__ static void store(const TileState<T>& tiles, int rank, const Prepared& row) {
    tiles.state_of(rank) = row.state;
    tiles.boxes[rank] = row.box;
    tiles.cores[rank] = row.core;
    if (tiles.has_groups) tiles.groups[rank] = row.group;
  }

  // One warp waits until the first so many words are decided, or are known to keep `enough` ranks.
  // Returns the kept ranks that it has counted.
  __device__ static int count_kept(const TileState<T>& tiles, int words, int enough) {
    while (true) {
      unsigned undecided = 0;
      int kept = 0;
#pragma unroll
      for (int word = 0; word < kMaxTileWords; word += kWarp) {
        const RankMasks masks =
            word + lane() < words ? tiles.load_masks(word + lane()) : RankMasks{};
        undecided |= masks.undecided;
        kept += __popc(masks.kept);
      }
      kept = warp_reduce(kept, cg::plus<int>());
      if (ballot(undecided != 0) == 0 || kept >= enough) return kept;
    }
  }

  // Without caps on classes or images, one warp is quicker than the block and its barriers.
  __device__ static void emit_by_warp(const TileState<T>& tiles, Range own, const unsigned* kept,
                                      int max_out, const KeptRows& output) {
    int rows[kWordsPerTile];
#pragma unroll
    for (int k = 0; k < kWordsPerTile; ++k)
      rows[k] = tiles.rows[min((own.begin + k) * kWarp + lane(), tiles.count - 1)];
    int written = count_kept(tiles, own.begin, max_out);
#pragma unroll
    for (int k = 0; k < kWordsPerTile; ++k) {
      const int position = written + __popc(kept[own.begin + k] & lower_lanes());
      if (has_bit(kept[own.begin + k], lane()) && position < max_out)
        output.rows[position] = rows[k];
      written += __popc(kept[own.begin + k]);
    }
    if (own.end == tiles.words() && lane() == 0) *output.count = min(written, max_out);
  }

  // Waits for the first so many words, and copies their kept bits. Ends with a block barrier.
  __device__ static void gather_kept(const TileState<T>& tiles, int words, unsigned* kept) {
    if (const int word = thread_in_block(); word < words) {
      RankMasks masks{0, kAllLanes};
      while (masks.undecided != 0) masks = tiles.load_masks(word);
      kept[word] = masks.kept;
    }
    __syncthreads();
  }

  ScreenedTest<T, kPlain> test_;
  SpatialGrid<T, kPlain> grid_;
  TileState<T> tiles_;
  unsigned* barrier_counter_;

 private:
  // The sort hands a block its own share of the rows, so they are made ready beforehand.
  template <class Key>
  __device__ void rank_rows(const BoxInput<T>& input, const Rule& rule) const {
    Prepared* const prepared = in_shared_memory<Prepared[kTileRanks]>();
    const Range share = block_share_of(input.count);
    if (const int own = kThreads - 1 - thread_in_block(); own < share.end - share.begin)
      prepared[own] = prepare(input, rule, share.begin + own);
    sort_by_counting<Key>(
        input.count, [&](int row) { return rank_key<Key>(input, rule, row); },
        [&](int rank, Key key) {
          tiles_.place(rule, rank, key);
          store(tiles_, rank, Prepared(prepared[key.number() - share.begin]));
        });
  }

  // The whole grid does this, on one copy of the bits.
  __device__ void cap_own_classes(const BoxInput<T>& input, Range own, int cap,
                                  unsigned* kept) const {
    const int word = thread_in_block();
    if (word >= own.begin && word < own.end) class_capped_[word] = kept[word];
    grid_barrier();
    cap_classes(input, tiles_, class_capped_, cap, scratch_,
                [](int count, auto key_of, auto place) {
                  sort_by_counting<NarrowKey>(count, key_of, place);
                });
    if (word < own.end) kept[word] = class_capped_[word];
    __syncthreads();
  }

  unsigned* class_capped_;
  int* scratch_;
};

}  // namespace nms::cuda::tuned
