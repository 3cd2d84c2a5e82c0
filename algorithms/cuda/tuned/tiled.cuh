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

  static bool takes(int count, int blocks) {
    return count <= kTileRanks * std::min(blocks, kMaxTiles);
  }

  Tiled(Arena& arena, const Shape& shape, const PairTest<T>& pair)
      : pair_(pair.template as<kPlain>()),
        grid_(pair_),
        tiles_(arena, shape),
        class_capped_(arena.take<unsigned>(kMaxTileWords)),
        scratch_(arena.take<int>(2 * shape.count + 1)) {}

  __device__ void bind(int count, const Rule& /*rule*/) { tiles_.count = count; }

  __device__ void run(const BoxInput<T>& input, const Rule& rule, const KeptRows& output) const {
    for_each_index_alongside(kMaxTileWords, [&](int word) { tiles_.masks[word] = {0, kAllLanes}; });
    with_key_type(input, [&](auto key) { rank_rows<decltype(key)>(input, rule); });
    grid_barrier();

    Shared& shared = in_shared_memory<Shared>();
    const RankBits bits{shared.kept, shared.image_starts, nullptr};
    const int first_word = blockIdx.x * kWordsPerTile;
    const Range own{first_word, min(first_word + kWordsPerTile, tiles_.words())};
    const bool has_tile = own.begin < own.end;
    if (has_tile) {
      if (caps_each_image(input, rule)) mark_image_starts(tiles_, {0, own.end}, bits);
      Tile<T, kPlain>(tiles_, pair_).decide(rule.top_k, bits.kept);
      if (!caps_each_image(input, rule) && rule.max_per_class >= input.count) {
        if (warp_in_block() == kResolvingWarp) emit_by_warp(own, bits.kept, rule.max_out, output);
        return;
      }
      gather_kept(own, bits.kept);
    }
    if (rule.max_per_class < input.count)
      cap_own_classes(input, own, rule.max_per_class, bits.kept);
    if (has_tile) emit(tiles_, bits, own, rule.max_out, caps_each_image(input, rule), output);
  }

 private:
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

  // The sort hands a block its own share of the rows, so they are made ready beforehand.
  template <class Key>
  __device__ void rank_rows(const BoxInput<T>& input, const Rule& rule) const {
    Prepared* const prepared = in_shared_memory<Prepared[kTileRanks]>();
    const Range share = block_share_of(input.count);
    if (const int own = kThreads - 1 - thread_in_block(); own < share.end - share.begin) {
      const Row<T> row(input, rule, share.begin + own);
      prepared[own] = {row.box, row.state == kUndecided ? grid_.core_of(row.box) : nowhere<T>(),
                       row.group, row.state};
    }
    sort_by_counting<Key>(
        input.count, [&](int row) { return rank_key<Key>(input, rule, row); },
        [&](int rank, Key key) {
          const Prepared row = prepared[key.number() - share.begin];
          tiles_.place(rule, rank, key, row.state);
          tiles_.boxes[rank] = row.box;
          tiles_.cores[rank] = row.core;
          if (tiles_.has_groups) tiles_.groups[rank] = row.group;
        });
  }

  // Without caps on classes or images, one warp is quicker than the block and its barriers.
  __device__ void emit_by_warp(Range own, const unsigned* kept, int max_out,
                               const KeptRows& output) const {
    int rows[kWordsPerTile];
#pragma unroll
    for (int k = 0; k < kWordsPerTile; ++k) {
      rows[k] = tiles_.rows[min((own.begin + k) * kWarp + lane(), tiles_.count - 1)];
    }
    int written = 0;
    for (bool waits = true; waits;) {
      unsigned undecided = 0;
      written = 0;
#pragma unroll
      for (int word = 0; word < kMaxTileWords; word += kWarp) {
        const RankMasks masks =
            word + lane() < own.begin ? tiles_.load_masks(word + lane()) : RankMasks{};
        undecided |= masks.undecided;
        written += __popc(masks.kept);
      }
      waits = ballot(undecided != 0) != 0;
    }
    written = warp_reduce(written, cg::plus<int>());
#pragma unroll
    for (int k = 0; k < kWordsPerTile; ++k) {
      const int position = written + __popc(kept[own.begin + k] & lower_lanes());
      if (has_bit(kept[own.begin + k], lane()) && position < max_out)
        output.rows[position] = rows[k];
      written += __popc(kept[own.begin + k]);
    }
    if (own.end == tiles_.words() && lane() == 0) *output.count = min(written, max_out);
  }

  // Waits for the earlier tiles, and copies their kept bits. Ends with a block barrier.
  __device__ void gather_kept(Range own, unsigned* kept) const {
    if (const int word = thread_in_block(); word < own.begin) {
      RankMasks masks{0, kAllLanes};
      while (masks.undecided != 0) masks = tiles_.load_masks(word);
      kept[word] = masks.kept;
    }
    __syncthreads();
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

  PairTest<T, kPlain> pair_;
  SpatialGrid<T, kPlain> grid_;
  TileState<T> tiles_;
  unsigned* class_capped_;
  int* scratch_;
};

}  // namespace nms::cuda::tuned
