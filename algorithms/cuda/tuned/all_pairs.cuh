// The path for a few hundred rows: one cluster compares all pairs in shared memory, and its first
// block decides. It needs no workspace, and leaves most multiprocessors free.
#pragma once

#include "algorithms/cuda/tuned/cluster.cuh"
#include "algorithms/cuda/tuned/emit.cuh"
#include "algorithms/cuda/tuned/resolve_word.cuh"

namespace nms::cuda::tuned {

template <class T, bool kPlain>
class AllPairs {
 public:
  using Rule = KernelRule<T, kPlain>;

  static bool takes(int count, const TypedRule<T>& rule) {
    return count <= kAllPairsRows && rule.max_per_class >= count;
  }

  explicit AllPairs(const PairTest<T>& pair) : test_(pair.template as<kPlain>()) {}

  __device__ void bind(int /*count*/, const Rule& /*rule*/) {}

  __device__ void run(const BoxInput<T>& input, const Rule& rule, const KeptRows& output) const {
    const Ranks ranks{input.count, shared().rows, shared().states,
                      input.images != nullptr ? shared().images : nullptr};
    with_key_type(input, [&](auto key) { rank_rows<decltype(key)>(input, rule, ranks); });
    find_blockers(ranks);
    // The other blocks must not end before the first has read their memory.
    if (blockIdx.x != 0) return cluster_barrier();

    const RankBits bits{shared().kept, shared().image_starts, nullptr};
    const Range all{0, ranks.words()};
    if (caps_each_image(input, rule)) mark_image_starts(ranks, all, bits);
    decide(ranks, rule.top_k);
    cluster_arrive();
    // Only a cap on each image needs the warps that have no word.
    if (warp_in_block() < ranks.words() || caps_each_image(input, rule))
      emit(ranks, bits, all, rule.max_out, caps_each_image(input, rule), output);
    cluster_wait();
  }

 private:
  static constexpr int kWords = kAllPairsRows / kWarp;
  static constexpr int kLanesPerRow = 16;
  static constexpr int kRanksPerTask = 8;
  static constexpr int kTasksPerSquare = kWarp / kRanksPerTask;

  // The pairs of words (later, earlier) go in that order.
  __device__ static int squares_before(int word) { return word * (word + 1) / 2; }

  struct Shared {
    union {
      WideKey keys[kAllPairsRows];
      unsigned blockers[kWords * (kWords + 1) / 2][kWarp];
    };
    Box<T> boxes[kAllPairsRows];
    Group groups[kAllPairsRows];
    int ranks_of_rows[kAllPairsRows];
    int rows[kAllPairsRows];
    unsigned images[kAllPairsRows];
    State states[kAllPairsRows];
    alignas(16) RankMasks masks[2][kWords];  // Of the last round, and of this one.
    unsigned kept[kWords];
    unsigned image_starts[kWords];
  };

  __device__ static Shared& shared() { return in_shared_memory<Shared>(); }

  // A row's rank is the number of smaller keys. The blocks share the counting, and each lays out
  // all the rows.
  template <class Key>
  __device__ void rank_rows(const BoxInput<T>& input, const Rule& rule, const Ranks& ranks) const {
    Key* const keys = reinterpret_cast<Key*>(shared().keys);
    const int number = thread_in_block();
    const bool has_row = number < input.count;
    Row<T> row{};
    Key key{};
    if (has_row) {
      row = {input, rule, number};
      keys[number] = key = rank_key<Key>(input, rule, number);
    }
    __syncthreads();

    const int block_mask = cluster_blocks() - 1;
    for (int thread = thread_in_block();; thread += kThreads) {
      const auto row_of_thread = [&](int which) {
        return which / kLanesPerRow * cluster_blocks() + static_cast<int>(blockIdx.x);
      };
      if (row_of_thread(thread - lane()) >= input.count) break;
      const int counted = row_of_thread(thread);
      const Key counted_key = keys[min(counted, input.count - 1)];
      int smaller = 0;
#pragma unroll 4
      for (int other = lane() % kLanesPerRow; other < input.count; other += kLanesPerRow) {
        smaller += keys[other] < counted_key;
      }
      for (int distance = 1; distance < kLanesPerRow; distance *= 2) {
        smaller += __shfl_xor_sync(kAllLanes, smaller, distance);
      }
      if (counted < input.count && lane() % kLanesPerRow == 0) {
        shared().ranks_of_rows[counted] = smaller;
      }
    }
    cluster_barrier();

    if (has_row) {
      const int rank = in_block(number & block_mask, shared().ranks_of_rows[number]);
      ranks.place(rule, rank, key);
      ranks.state_of(rank) = row.state;
      shared().boxes[rank] = row.state == kUndecided ? row.box : test_.pair().empty_box();
      shared().groups[rank] = row.group;
    }
    __syncthreads();
  }

  // A warp holds a word of earlier boxes and tests a few later ones against it.
  __device__ void find_blockers(const Ranks& ranks) const {
    const int tasks = squares_before(ranks.words()) * kTasksPerSquare;
    for (int task = warp_in_block() * cluster_blocks() + blockIdx.x; task < tasks;
         task += kWarpsPerBlock * cluster_blocks()) {
      const int square = task / kTasksPerSquare;
      const int later = __popc(ballot(squares_before(lane() + 1) <= square));
      const int earlier = (square - squares_before(later)) * kWarp + lane();
      const int first = later * kWarp + task % kTasksPerSquare * kRanksPerTask;
      const Box<T> box = shared().boxes[earlier];
      unsigned possible = 0;
      unsigned certain = 0;
#pragma unroll
      for (int k = 0; k < kRanksPerTask; ++k) {
        const Box<T> later_box = shared().boxes[first + k];
        const auto verdict = test_.screen(box, later_box);
        if (verdict.is_possible) possible |= 1U << k;
        if (verdict.is_certain) certain |= 1U << k;
      }

      const Group group = shared().groups[earlier];
      unsigned conflicts = 0;
      for (possible &= kAllLanes << min(max(earlier + 1 - first, 0), kRanksPerTask);
           possible != 0;) {
        const int k = take_bit(possible);
        if (shared().groups[first + k] == group &&
            (has_bit(certain, k) || test_.exceeded_by(box, Box<T>(shared().boxes[first + k])))) {
          conflicts |= 1U << k;
        }
      }
      unsigned blockers = 0;
#pragma unroll
      for (int k = 0; k < kRanksPerTask; ++k) {
        const unsigned found = ballot(has_bit(conflicts, k));
        if (lane() == k) blockers = found;
      }
      if (lane() < kRanksPerTask) shared().blockers[square][first % kWarp + lane()] = blockers;
    }
    cluster_barrier();
  }

  // This thread's blockers among a word's ranks. They lie in the block that did that task.
  __device__ static unsigned blockers_in(int word) {
    const int square = squares_before(warp_in_block()) + word;
    const int task = square * kTasksPerSquare + lane() / kRanksPerTask;
    return in_block(task & (cluster_blocks() - 1), shared().blockers[square][lane()]);
  }

  // Each warp has a word. In a round, it decides what the earlier words' masks allow. The first
  // undecided word is always finished, but a few rounds usually finish all. Ends with a barrier.
  __device__ static void decide(const Ranks& ranks, int top_k) {
    const int rank = thread_in_block();
    const int own = warp_in_block();
    unsigned in_word = 0;
    unsigned earlier[kWords - 1] = {};
    bool is_open = own < ranks.words();
    bool is_alive = false;
    bool waits = false;
    if (is_open) {
      in_word = blockers_in(own);
#pragma unroll
      for (int word = 0; word < kWords - 1; ++word) {
        if (word < own) earlier[word] = blockers_in(word);
      }
      is_alive =
          rank < ranks.count && ranks.state_of(rank) != kDropped && ranks.within(rank, top_k);
      for (const unsigned blockers : earlier) waits |= blockers != 0;
    }
    RankMasks masks{};
    for (int round = 0;; ++round) {
      RankMasks* const known = shared().masks[round % 2];
      if (is_open) masks = resolve_word(in_word, is_alive, waits);
      if (lane() == 0 && own < kWords) {
        known[own] = masks;
        shared().kept[own] = masks.kept;
      }
      is_open = masks.undecided != 0;
      if (!__syncthreads_or(is_open)) return;
      if (!is_open) continue;
      RankMasks found{};
#pragma unroll
      for (int word = 0; word < kWords - 1; ++word) {
        found.kept |= earlier[word] & known[word].kept;
        found.undecided |= earlier[word] & known[word].undecided;
      }
      is_alive &= found.kept == 0;
      waits = found.undecided != 0;
    }
  }

  ScreenedTest<T, kPlain> test_;
};

}  // namespace nms::cuda::tuned
