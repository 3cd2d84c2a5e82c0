// Steps 1 and 2 for small inputs, with no barrier between them and no index. A block ranks its
// share of the rows, then screens every box's core against theirs through a table of strips.
#pragma once

#include "algorithms/cuda/tuned/rank.cuh"
#include "algorithms/cuda/tuned/strips.cuh"

namespace nms::cuda::tuned {

template <class T>
class FewRows {
 public:
  FewRows(Arena& arena, int count, const PairTest<T>& pair)
      : grid_(pair),
        ranks_of_rows_(arena.take<int>(std::min(count, kFewRowsPerBlock * kThreads))) {}

  // Ends with a barrier.
  template <class Key>
  __device__ void rank_and_list_blockers(const BoxInput<T>& input, const TypedRule<T>& rule,
                                         const Board<T>& board) const {
    Shared& shared = in_shared_memory<Shared>();
    const int thread = threadIdx.x;
    if (thread < kSlots) shared.cores[thread] = nowhere();
    if (thread == 0) shared.queued = 0;

    // The sort hands each of the block's rows to one of its first threads.
    bool is_open = false;
    const auto key_of = [&](int row) { return rank_key<Key>(input, rule, row); };
    sort_by_counting<Key>(input.count, key_of, [&](int rank, Key key) {
      const int row = row_of(key);
      const Box<T> box = input.boxes[row];
      shared.own[thread] = {input.group_of(row), score_key(input.scores[row]), row, rank};
      shared.tallies[thread] = {0, kNoLimit};
      shared.best_keys[thread] = ~0U;
      shared.best[thread] = ~0ULL;
      ranks_of_rows_[row] = rank;
      is_open = place_row(input, rule, board, rank, row) == kOpen;
      shared.boxes[thread] = box;
      if (is_open) shared.cores[thread] = grid_.core_of(box);
    });
    Box<T> held[kHeld];
    load_boxes(input, 0, held);
    __syncthreads();

    fill_strips(shared);
    __syncthreads();

    // Few pairs are near, so they are queued, and the full test then runs with every lane busy.
    for (int first = 0; first + thread < input.count; first += kHeld * kThreads) {
      if (first > 0) load_boxes(input, first, held);
      queue_near_pairs(shared, first + thread, held);
    }
    __syncthreads();

    const bool fits = shared.queued <= kQueueSize;
    if (!fits) test_near_pairs(input, rule, board);
    for (int place = thread; fits && place < shared.queued; place += kThreads) {
      test_pair(input, rule, board, shared.queue[place] / kSlots, shared.queue[place] % kSlots);
    }
    __syncthreads();

    if (is_open) {
      board.close_list(shared.own[thread].rank,
                       {shared.tallies[thread].count, kIsRow | row_of(shared.best[thread])});
    }
    grid_barrier();
  }

  __device__ int rank_of_blocker(int entry) const {
    return entry >= kIsRow ? ranks_of_rows_[entry - kIsRow] : entry;
  }

  // As in CellIndex, for a rank that has to search again: every higher rank is a neighbour.
  template <class Visit>
  __device__ void for_each_neighbour(const Board<T>& board, int first, unsigned& wanted,
                                     Visit visit) const {
    const int count = has_bit(wanted, lane()) ? first + lane() : 0;
    deal_out(count, lane(), wanted, [&](bool active, int query, int rank) {
      visit(active, query, rank, active ? board.boxes[rank] : Box<T>{});
    });
  }

 private:
  static constexpr int kSlots = Strips<T>::kIntervals;
  static constexpr int kHeld = sizeof(T) == sizeof(float) ? 5 : 3;  // What the registers allow.
  static constexpr int kQueueSize = 4 * kThreads;
  static constexpr int kIsRow = 1 << 30;
  static_assert(kFewRowsPerBlock <= kSlots && kFewRowsPerBlock <= kCountingRowsPerBlock);

  struct Own {
    Group group;
    ScoreKey<T> score_key;
    int row;
    int rank;
  };

  struct Shared {
    Box<T> boxes[kSlots];
    Box<T> cores[kSlots];
    Own own[kSlots];
    Tally tallies[kSlots];
    unsigned long long best[kSlots];  // The best blocker: its score key's top word, then its row.
    unsigned best_keys[kSlots];       // That top word alone.
    Strips<T> x;
    Strips<T> y;
    int queue[kQueueSize];
    int queued;
  };

  // For a slot without an open rank: it intersects nothing and widens no bounds.
  __device__ static Box<T> nowhere() {
    constexpr T kFar = Scalar<T>::kLargest;
    return {kFar, kFar, -kFar, -kFar};
  }

  __device__ static void load_boxes(const BoxInput<T>& input, int first, Box<T> (&held)[kHeld]) {
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      const int row = first + k * kThreads + threadIdx.x;
      held[k] = row < input.count ? input.boxes[row] : nowhere();
    }
  }

  __device__ static void fill_strips(Shared& shared) {
    const int axis = warp_in_block() / Strips<T>::kWarpsToFill;
    if (axis >= 2) return;
    const auto span = [&](int slot) -> typename Strips<T>::Span {
      const Box<T> box = shared.cores[slot];
      return {axis == 0 ? box.x1 : box.y1, axis == 0 ? box.x2 : box.y2};
    };
    (axis == 0 ? shared.x : shared.y)
        .fill(warp_in_block() % Strips<T>::kWarpsToFill, span(lane()), span(kWarp + lane()));
  }

  __device__ std::uint64_t slots_near(const Shared& shared, const Box<T>& box) const {
    const Box<T> core = grid_.core_of(box);
    const std::uint64_t near =
        shared.x.near({core.x1, core.x2}) & shared.y.near({core.y1, core.y2});
    return box.x1 < box.x2 ? near : 0;
  }

  __device__ static int take_slot(std::uint64_t& slots) {
    const int slot = __ffsll(static_cast<long long>(slots)) - 1;
    slots &= slots - 1;
    return slot;
  }

  __device__ void queue_near_pairs(Shared& shared, int row, const Box<T> (&held)[kHeld]) const {
    std::uint64_t near[kHeld];
    int pairs = 0;
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      near[k] = slots_near(shared, held[k]);
      pairs += __popcll(near[k]);
    }
    if (pairs == 0) return;
    int place = atomicAdd(&shared.queued, pairs);
    if (place + pairs > kQueueSize) return;
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
#pragma unroll 1
      while (near[k] != 0)
        shared.queue[place++] = (row + k * kThreads) * kSlots + take_slot(near[k]);
    }
  }

  // For a crowd, in which the lanes are busy without a queue.
  __device__ void test_near_pairs(const BoxInput<T>& input, const TypedRule<T>& rule,
                                  const Board<T>& board) const {
    for (int row = threadIdx.x; row < input.count; row += kThreads) {
      std::uint64_t near = slots_near(in_shared_memory<Shared>(), input.boxes[row]);
#pragma unroll 1
      while (near != 0) test_pair(input, rule, board, row, take_slot(near));
    }
  }

  // Other blocks' ranks are not known yet, so a blocker is listed by its row.
  __device__ static void test_pair(const BoxInput<T>& input, const TypedRule<T>& rule,
                                   const Board<T>& board, int row, int slot) {
    Shared& shared = in_shared_memory<Shared>();
    const Box<T> box = input.boxes[row];
    const T score = input.scores[row];
    const Group group = input.group_of(row);
    const Own own = shared.own[slot];
    const ScoreKey<T> key = score_key(score);
    if ((group == own.group) & ranks_before_in_image(key, row, own.score_key, own.row) &
            rule.admits(box, score) &&
        rule.pair.conflict(box, Box<T>(shared.boxes[slot]))) {
      board.add_blocker(own.rank, kIsRow | row, shared.tallies[slot]);
      // The slow 64-bit atomic is needed only for a new best. No valid score's top word is ~0.
      const auto top = static_cast<unsigned>(key >> (8 * sizeof key - 32));
      if (top < atomicMin(&shared.best_keys[slot], top)) {
        atomicMin(&shared.best[slot], static_cast<unsigned long long>(top) << 32 | row);
      }
    }
  }

  SpatialGrid<T> grid_;
  int* ranks_of_rows_;
};

}  // namespace nms::cuda::tuned
