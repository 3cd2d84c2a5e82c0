// One block decides a tile of 64 consecutive ranks, which are its slots. The block reads the
// earlier boxes in passes of kThreads, a box a thread. For each box, a thread holds a bit for each
// slot that it conflicts with. Tables of strips rule out most pairs before the exact test. The
// block then polls the earlier words' masks: a kept box drops its slots, and an undecided one makes
// them wait. The bits cannot overflow as a list can, so a pile costs little more than scattered
// boxes.
#pragma once

#include "algorithms/cuda/tuned/strips.cuh"
#include "algorithms/cuda/tuned/tile_state.cuh"

namespace nms::cuda::tuned {

inline constexpr int kResolvingWarp = kWarpsPerBlock - 1;  // It has no masks to poll.
static_assert(kMaxTileWords <= kResolvingWarp * kWarp);

template <class T, bool kPlain>
class Tile {
 public:
  // Once the earlier tiles have kept `enough` ranks, this one drops all its own.
  __device__ Tile(const TileState<T>& tiles, const ScreenedTest<T, kPlain>& test, int enough)
      : tiles_(tiles), test_(test), enough_(enough) {}

  // kResolvingWarp leaves the tile's words in `kept`, which is in shared memory.
  __device__ void decide(int top_k, unsigned* kept) {
    Slots slots[kMaxPasses];  // For each pass, the slots that this thread's box may suppress.
    Box<T> cores[kCoresInRegisters];
    load_cores(0, cores);
    load_own_boxes(top_k);
    fill_tables();
    int most = screen(0, cores, slots);
    for (int pass = kCoresInRegisters; pass * kThreads < end(); pass += kCoresInRegisters) {
      load_cores(pass, cores);
      most = max(most, screen(pass, cores, slots));
    }
    const bool is_piled = __syncthreads_count(most > kPiledNeighbours) > kPiledThreads;
    test_pairs(slots, is_piled);
    follow_masks(slots, kept);
  }

 private:
  using Slots = std::uint64_t;  // A bit for each rank of the tile.
  static_assert(kTileRanks == Strips<T>::kIntervals);
  static constexpr int kMaxPasses = kMaxTiles * kTileRanks / kThreads;
  static constexpr int kCoresInRegisters =
      sizeof(T) == sizeof(float) ? 5 : 3;  // What the registers allow.
  static constexpr int kGroupBuckets = 256;

  // Shared memory has fast atomics for 32 bits only.
  struct alignas(8) SharedSlots {
    unsigned words[kWordsPerTile];

    __device__ Slots get() const { return copy_bits<Slots>(*this); }
    __device__ void add(Slots slots) {
      for (unsigned& word : words) {
        if (static_cast<unsigned>(slots) != 0) atomicOr(&word, static_cast<unsigned>(slots));
        slots >>= kWarp;
      }
    }
  };

  struct Shared {
    Box<T> boxes[kTileRanks];
    Group groups[kTileRanks];
    Slots blockers[kTileRanks];  // Within the tile.
    Strips<T> x;
    Strips<T> y;
    SharedSlots of_group[kGroupBuckets];
    SharedSlots dropped;
    SharedSlots waiting;
    RankMasks seen[kMaxTileWords];
    int earlier_kept;
  };

  __device__ static Shared& shared() { return in_shared_memory<Shared>(); }
  __device__ static int first() { return blockIdx.x * kTileRanks; }
  __device__ int end() const { return min(first() + kTileRanks, tiles_.count); }

  __device__ static SharedSlots& slots_of(Group group) {
    const auto hash = static_cast<unsigned>(group.image) * 83 + static_cast<unsigned>(group.label);
    return shared().of_group[hash % kGroupBuckets];
  }

  __device__ static int rank_in(int pass) { return pass * kThreads + thread_in_block(); }

  __device__ void load_cores(int first_pass, Box<T> (&cores)[kCoresInRegisters]) const {
#pragma unroll
    for (int k = 0; k < kCoresInRegisters; ++k)
      cores[k] = tiles_.cores[min(rank_in(first_pass + k), end() - 1)];
  }

  __device__ void load_own_boxes(int top_k) const {
    // The last warps do this, while the first ones fill the strip tables. So the slots number the
    // warps backwards, and the lanes forwards for the ballot.
    const int slot = (kThreads - 1 - thread_in_block()) ^ (kWarp - 1);
    if (slot < kGroupBuckets) shared().of_group[slot] = {};
    if (slot >= kTileRanks) return;
    const int rank = min(first() + slot, end() - 1);
    const bool is_dropped =
        first() + slot >= end() || tiles_.state_of(rank) == kDropped || !tiles_.within(rank, top_k);
    shared().boxes[slot] = tiles_.boxes[rank];
    shared().groups[slot] = tiles_.group(rank);
    shared().blockers[slot] = 0;
    const unsigned dropped = ballot(is_dropped);
    if (lane() == 0) {
      shared().dropped.words[slot / kWarp] = dropped;
      shared().waiting.words[slot / kWarp] = 0;
      if (slot == 0) shared().earlier_kept = 0;
    }
  }

  __device__ void fill_tables() const {
    const int axis = warp_in_block() / Strips<T>::kWarpsToFill;
    const auto span = [&](int slot) -> typename Strips<T>::Span {
      const Box<T> core = first() + slot < end() ? tiles_.cores[first() + slot] : nowhere<T>();
      return {axis == 0 ? core.x1 : core.y1, axis == 0 ? core.x2 : core.y2};
    };
    if (axis < 2) {
      (axis == 0 ? shared().x : shared().y)
          .fill(warp_in_block() % Strips<T>::kWarpsToFill, span(lane()), span(kWarp + lane()));
    }
    __syncthreads();
    if (!tiles_.has_groups) return;
    const int slot = thread_in_block();
    if (slot < kTileRanks) slots_of(shared().groups[slot]).add(Slots{1} << slot);
    __syncthreads();
  }

  // Finds the slots whose cores touch each box's core. For a box of the tile itself, these are the
  // slots before it, which may block it. Returns the most slots of any pass.
  __device__ int screen(int first_pass, const Box<T> (&cores)[kCoresInRegisters], Slots* slots) {
    const Slots alive = ~shared().dropped.get();
    const auto x = shared().x.axis();
    const auto y = shared().y.axis();
    int most = 0;
#pragma unroll
    for (int k = 0; k < kCoresInRegisters; ++k) {
      const int pass = first_pass + k;
      const int rank = rank_in(pass);
      if (rank >= end()) break;
      const Box<T> core = cores[k];
      Slots near = shared().x.near(x, {core.x1, core.x2}) & shared().y.near(y, {core.y1, core.y2});
      if (tiles_.has_groups) near &= slots_of(tiles_.groups[rank]).get();
      if (near == 0) continue;
      near &= rank < first() ? alive : alive & ((Slots{1} << (rank - first())) - 1);
      if (near == 0 || core.x1 > core.x2) continue;  // A flipped core is nowhere().
      slots[pass] = near;
      pending_passes_ |= 1U << pass;
      most = max(most, __popcll(near));
    }
    return most;
  }

  // Narrows a pass's slots to those in conflict.
  __device__ void test_pass(Slots* slots, int pass, Slots wanted) {
    const int rank = rank_in(pass);
    const Box<T> other = tiles_.boxes[rank];
    const Group group = tiles_.group(rank);
    Slots conflicts = 0;
    for (Slots near = slots[pass] & wanted; near != 0;) {
      const int slot = kTileRanks - 1 - __clzll(static_cast<long long>(near));
      const Box<T> box = shared().boxes[slot];
      near ^= Slots{1} << slot;
      const auto verdict = test_.screen(other, box);
      if ((shared().groups[slot] == group) & verdict.is_possible &&
          (verdict.is_certain || test_.exceeded_by(other, box)))
        conflicts |= Slots{1} << slot;
    }
    slots[pass] = conflicts;
    if (rank >= first()) shared().blockers[rank - first()] = conflicts;
    if (rank >= first() || conflicts == 0) pending_passes_ ^= 1U << pass;
  }

  // In a pile, most slots are dropped by the first boxes. Polling after each pass finds that out,
  // and spares the later passes' tests.
  __device__ void test_pairs(Slots* slots, bool is_piled) {
    Slots alive = ~Slots{0};
    for (int done = 0; done * kThreads < end();) {
      done = is_piled ? done + 1 : kMaxPasses;
      const unsigned tested = (1U << done) - 1;
      for (unsigned left = pending_passes_ & (is_piled ? 1U << (done - 1) : tested); left != 0;) {
        test_pass(slots, take_bit(left), alive);
      }
      if (done * kThreads >= end()) return;
      poll_masks();
      apply_masks(slots, tested);
      __syncthreads();
      alive = ~shared().dropped.get();
      if (alive == 0) {
        pending_passes_ = 0;
        return;
      }
    }
  }

  // All blocks poll the same few cache lines. So one thread of the block polls each word, until
  // that word is decided, and shares what it reads.
  __device__ void poll_masks() {
    const int word = thread_in_block();
    if (polls_ && word < first() / kWarp) {
      const RankMasks masks = tiles_.load_masks(word);
      shared().seen[word] = masks;
      polls_ = masks.undecided != 0;
      if (!polls_ && enough_ != kNoLimit) atomicAdd(&shared().earlier_kept, __popc(masks.kept));
    }
    __syncthreads();
  }

  // Drops the slots that a kept box blocks, and returns those that an undecided box blocks.
  __device__ Slots apply_masks(const Slots* slots, unsigned passes) {
    Slots dropped = 0;
    Slots waiting = 0;
    if (shared().earlier_kept >= enough_) {
      pending_passes_ = 0;
      if (thread_in_block() == 0) dropped = ~Slots{0};
    }
    for (passes &= pending_passes_; passes != 0;) {
      const int pass = take_bit(passes);
      const RankMasks masks = shared().seen[rank_in(pass) / kWarp];
      const Slots conflicts = slots[pass];
      if (has_bit(masks.kept, lane())) dropped |= conflicts;
      if (has_bit(masks.undecided, lane())) {
        waiting |= conflicts;
      } else {
        pending_passes_ ^= 1U << pass;
      }
    }
    shared().dropped.add(dropped);
    return waiting;
  }

  __device__ void resolve_words(unsigned* kept) const {
    static_assert(kWordsPerTile == 2);
    RankMasks lower{};
#pragma unroll
    for (int word = 0; word < kWordsPerTile; ++word) {
      const Slots blockers = shared().blockers[word * kWarp + lane()];
      const auto among_lower = static_cast<unsigned>(word == 0 ? 0 : blockers);
      lower = resolve_word(
          static_cast<unsigned>(blockers >> word * kWarp),
          !has_bit(shared().dropped.words[word], lane()) && (among_lower & lower.kept) == 0,
          has_bit(shared().waiting.words[word], lane()) || (among_lower & lower.undecided) != 0);
      if (lane() == 0) {
        tiles_.store_masks(first() / kWarp + word, lower);
        kept[first() / kWarp + word] = lower.kept;
      }
    }
    __syncwarp();
    if (lane() == 0) shared().waiting = {};  // The barrier in poll_masks precedes the next add.
  }

  // Once no slot waits for an earlier tile, resolving leaves none undecided.
  __device__ void follow_masks(const Slots* slots, unsigned* kept) {
    // The first round polls nothing, so that the boxes without blockers are known at once.
    Slots waiting = 0;
    for (unsigned passes = pending_passes_; passes != 0;) waiting |= slots[take_bit(passes)];
    while (true) {
      shared().waiting.add(waiting);
      const bool waits = __syncthreads_or(waiting != 0);
      if (warp_in_block() == kResolvingWarp) resolve_words(kept);
      if (!waits) return;
      poll_masks();
      waiting = apply_masks(slots, ~0U);
    }
  }

  const TileState<T>& tiles_;
  const ScreenedTest<T, kPlain>& test_;
  int enough_;
  bool polls_ = true;  // Until the word that this thread polls is fully decided.
  // A bit for each pass whose box is undecided and may block a slot.
  unsigned pending_passes_ = 0;
};

}  // namespace nms::cuda::tuned
