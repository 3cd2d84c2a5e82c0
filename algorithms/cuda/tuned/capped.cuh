// The path for one large image of which only the best few rows are wanted. It picks as many of the
// best rows as the tiled path can take, without sorting the others, and decides them as that does.
// They are the first ranks, so their answer is a prefix of the whole answer.
//
// If that prefix is too short but promising, another stage takes the kept rows and the next best.
// Otherwise the path gives up, and the indexed path starts afresh.
#pragma once

#include "algorithms/cuda/tuned/tiled.cuh"

namespace nms::cuda::tuned {

template <class T, bool kPlain>
class Capped : Tiled<T, kPlain> {
  using Base = Tiled<T, kPlain>;
  using Base::test_, Base::tiles_;
  using typename Base::Prepared;
  using typename Base::Shared;

  // Keys of rows, and of the slots that hold them. A smaller key is better. A block's bar is a key
  // below which all its remaining rows have slots. A row's key is odd and a bar is even or kNoRow,
  // so the two never tie.
  using RowKey = std::conditional_t<sizeof(T) == sizeof(float), NarrowKey, WideKey>;
  using SlotKey = std::conditional_t<sizeof(T) == sizeof(float), WideKey, WidestKey>;
  using Bits = typename SlotKey::Order;
  static constexpr int kKeyBits = 8 * sizeof(T) + 32;
  static constexpr Bits kNoRow = ~Bits{0} >> (8 * sizeof(Bits) - kKeyBits);

  // One slot more would add a level to sort_by_counting's search. A block's last slot holds its
  // bar.
  static constexpr int kSlots = kTileRanks - 1;
  static constexpr int kRowSlots = kSlots - 1;

  // Each stage has its own, so that a block may begin the next while others still read these.
  struct Stage {
    Bits slots[kMaxTiles * kSlots];
    RankMasks masks[kMaxTileWords];
    int complete_ranks;
  };

 public:
  using Rule = typename Base::Rule;

  static constexpr bool kTakesImages = false;

  // The kernel sets *is_answered, to 0 if it gives up.
  Capped(Arena& arena, const Shape& /*shape*/, const PairTest<T>& pair, int* is_answered = nullptr)
      : Base(arena, {kMaxTiles * kTileRanks, true}, pair),
        stages_(arena.take<Stage>(kMaxCappedStages)),
        is_answered_(is_answered) {}

  __device__ void bind(int /*count*/, const Rule& /*rule*/) {}

  __device__ __forceinline__ void run(const BoxInput<T>& input, const Rule& rule,
                                      const KeptRows& output) const {
    unsigned* const kept_bits = in_shared_memory<Shared>().kept;
    TileState<T> tiles = tiles_;
    tiles.has_groups = input.classes != nullptr;
    int top_k = rule.top_k;
    Bits floor = 0;  // The rows below it have been decided.
    if (thread_in_block() == 0) own().size = 0;
    for (int stage = 1;; ++stage) {
      Stage& current = stages_[stage - 1];
      tiles.masks = current.masks;
      fill_slots(input, rule, floor, current);
      for_each_index_alongside(kMaxTileWords, [&](int word) {
        tiles.masks[word] = {0, kAllLanes};
      });
      if (global_thread() == 0) current.complete_ranks = kNoLimit;
      stage == 1 ? first_grid_barrier(Base::barrier_counter_) : grid_barrier();
      rank_slots(input, rule, tiles, current);
      grid_barrier();

      tiles.count = current.complete_ranks;
      const Range own_words = Base::words_of_tile(tiles);
      if (own_words.begin < own_words.end) {
        Tile<T, kPlain>(tiles, test_, rule.max_out).decide(top_k, kept_bits);
        if (warp_in_block() == kResolvingWarp)
          Base::emit_by_warp(tiles, own_words, kept_bits, rule.max_out, output);
      }
      floor = current.slots[tiles.rows[tiles.count]];
      if (warp_in_block() == 0) {
        const int counted = Base::count_kept(tiles, tiles.words(), rule.max_out);
        if (lane() == 0) own().kept_by_all = counted;
      }
      __syncthreads();

      const int kept = own().kept_by_all;
      const bool is_answered = kept >= rule.max_out || tiles.count >= top_k || floor == kNoRow;
      if (global_thread() == 0) {
        *is_answered_ = is_answered;
        if (tiles.count == 0) *output.count = 0;
      }
      if (is_answered) return;
      top_k -= tiles.count - kept;
      // At this rate, the remaining stages reach max_out or top_k.
      const bool is_promising = kept * kMaxCappedStages / stage >= rule.max_out ||
                                tiles.count * (kMaxCappedStages - stage) >= top_k - kept;
      if (stage == kMaxCappedStages || !is_promising) return;
      Base::gather_kept(tiles, tiles.words(), kept_bits);
      free_slots(tiles.count, kept_bits);
    }
  }

 private:
  struct OwnSlots {
    Bits keys[kSlots];
    int ranks[kSlots];
    int size;
    int kept_by_all;
  };

  __device__ static OwnSlots& own() { return in_shared_memory<OwnSlots>(); }

  // Each block gets one of every gridDim.x consecutive rows, in a scattered order. Its rows are
  // then a fair sample, even where good scores lie together or recur with a period.
  template <class Visit>
  __device__ static void for_each_own_key(const BoxInput<T>& input, const Rule& rule, Bits floor,
                                          Visit visit) {
    const int blocks = gridDim.x;
#pragma unroll 4
    for (int group = thread_in_block(); group * blocks < input.count; group += kThreads) {
      const int offset = blockIdx.x + __umulhi(group * 0x9e3779b9U, blocks);
      const int place = group * blocks + (offset < blocks ? offset : offset - blocks);
      const int loaded = min(place, input.count - 1);
      const Bits key =
          RowKey::of(rank_key<RowKey>(input, rule, loaded).order(), 2 * loaded + 1).bits;
      const bool passes = rule.admits({}, input.scores[rule.row_at(loaded, input.count)]);
      visit(place < input.count && passes && key >= floor ? key : kNoRow);
    }
  }

  // A bar that at most `most` threads' keys are below, and nearly that many. It is found by
  // bisection.
  __device__ static Bits bar_for(Bits key, int most) {
    if (__syncthreads_count(key < kNoRow) <= most) return kNoRow;
    // The scores nearly always settle it, and their bits alone are quicker to compare.
    ScoreKey<T> score_bar = 0;
    if (bisect(static_cast<ScoreKey<T>>(key >> 32), most, kLastScoreKey<T> / 2 + 1, ScoreKey<T>{1},
               score_bar))
      return Bits{score_bar} << 32;
    Bits bar = Bits{score_bar} << 32;
    bisect(key, most, Bits{1} << 31, Bits{2}, bar);
    return bar;
  }

  // Sets the bar's bits from `bit` down to `lowest`. Returns whether it is near enough.
  template <class Key>
  __device__ static bool bisect(Key key, int most, Key bit, Key lowest, Key& bar) {
    for (; bit >= lowest; bit >>= 1) {
      const int below = __syncthreads_count(key < (bar | bit));
      if (below <= most) bar |= bit;
      if (below <= most && below >= most - most / 32) return true;
    }
    return false;
  }

  // Adds the block's best rows from `floor` on to those in its slots.
  __device__ void fill_slots(const BoxInput<T>& input, const Rule& rule, Bits floor,
                             Stage& stage) const {
    Bits best = kNoRow;
    for_each_own_key(input, rule, floor, [&](Bits key) { best = lesser(best, key); });
    __syncthreads();
    // The bar is set by each thread's best row. A thread with several rows may have more below it.
    const int room = kRowSlots - own().size;
    const bool has_several = input.count > gridDim.x * kThreads;
    const Bits bar = greater(bar_for(best, has_several ? room - room / 8 : room), floor);
    if (best < bar) {
      for_each_own_key(input, rule, floor, [&](Bits key) {
        if (key >= bar) return;
        if (const int slot = atomicAdd(&own().size, 1); slot < kRowSlots) own().keys[slot] = key;
      });
    }
    __syncthreads();
    // If they did not fit after all, the floor is the bar, and this stage decides nothing new.
    if (const int slot = thread_in_block(); slot < kSlots) {
      if (slot >= min(own().size, kRowSlots))
        own().keys[slot] = own().size > kRowSlots ? floor : bar;
      stage.slots[blockIdx.x * kSlots + slot] = own().keys[slot];
    }
  }

  // Sorts the rows together with the bars, which also stand in the empty slots. No row is missing
  // before the first bar, so the ranks up to it are complete. A bar's place in `rows` has its slot.
  __device__ void rank_slots(const BoxInput<T>& input, const Rule& rule, const TileState<T>& tiles,
                             Stage& stage) const {
    Prepared* const prepared = in_shared_memory<Prepared[kTileRanks]>();
    const int rows = min(own().size, kRowSlots);
    const auto place_in = [&](int slot) { return RowKey{own().keys[slot]}.number() / 2; };
    if (const int slot = kThreads - 1 - thread_in_block(); slot < rows)
      prepared[slot] = Base::prepare(input, rule, place_in(slot));
    sort_by_counting<SlotKey, 4>(
        gridDim.x * kSlots, [&](int slot) { return SlotKey::of(stage.slots[slot], slot); },
        [&](int rank, SlotKey key) {
          const int slot = key.number() % kSlots;
          own().ranks[slot] = rank;
          if (slot < rows) {
            tiles.rows[rank] = rule.row_at(place_in(slot), input.count);
            Base::store(tiles, rank, prepared[slot]);
          } else if (slot == rows) {
            tiles.rows[rank] = key.number();
            atomicMin(&stage.complete_ranks, rank);
          }
        });
  }

  // Only the kept rows stay for the next stage, where they rank first and are kept again.
  __device__ static void free_slots(int complete_ranks, const unsigned* kept_bits) {
    const int slot = thread_in_block();
    const int rank = slot < min(own().size, kRowSlots) ? own().ranks[slot] : complete_ranks;
    const bool stays = rank < complete_ranks && has_bit(kept_bits[rank / kWarp], rank % kWarp);
    const Bits key = stays ? own().keys[slot] : 0;
    const BlockScan staying = block_scan(stays);
    if (stays) own().keys[staying.before] = key;
    if (slot == 0) own().size = staying.total;
  }

  Stage* stages_;
  int* is_answered_;
};

}  // namespace nms::cuda::tuned
