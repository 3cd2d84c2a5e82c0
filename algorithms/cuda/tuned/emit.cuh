// Step 4: apply the caps and write the kept rows, which are already in order.
#pragma once

#include "algorithms/cuda/tuned/board.cuh"
#include "algorithms/cuda/tuned/sort.cuh"
#include "algorithms/ranking.hpp"

namespace nms::cuda::tuned {

// Writes value_of(rank) for each kept rank, in order, and their number. Each block counts the bits
// before its share for itself, which is cheaper than a barrier.
template <class T, class ValueOf>
__device__ void list_kept(const Board<T>& board, const Output& to, ValueOf value_of) {
  const int words = ceil_div(board.count, kWarp);
  const int share = ceil_div(words, gridDim.x);
  const int begin = blockIdx.x * share;
  const int end = min(begin + share, words);
  if (begin >= end) return;

  int earlier = 0;
  for (int word = threadIdx.x; word < begin; word += kThreads) {
    earlier += __popc(board.kept_bits[word]);
  }
  int written = 0;
  for (int base = begin; base < end; base += kWarp) {
    const unsigned bits = base + lane() < end ? board.kept_bits[base + lane()] : 0;
    const int rank = base * kWarp + threadIdx.x;
    const int value = rank < min(end * kWarp, board.count) ? value_of(rank) : 0;
    if (base == begin) written = block_sum(earlier).total;
    const int through = warp_inclusive_sum(__popc(bits));
    const unsigned own_bits = from_lane(bits, warp_in_block());
    const int position = written + from_lane(through, warp_in_block()) - __popc(own_bits >> lane());
    if (has_bit(own_bits, lane())) to.rows[position] = value;
    written += from_lane(through, kWarp - 1);
  }
  if (end == words && threadIdx.x == 0) *to.count = written;
}

// `ranks` lists the kept ranks with those that share a cap together and in order, so a rank is
// past the cap when the one `cap` places before it shares it.
template <class T, class SharesCap>
__device__ void drop_past_cap(const Board<T>& board, const int* ranks, int count, int cap,
                              SharesCap shares_cap) {
  for_each_index(count, [&](int i) {
    if (i >= cap && shares_cap(board.group(ranks[i - cap]), board.group(ranks[i]))) {
      atomicAnd(&board.kept_bits[ranks[i] / kWarp], ~(1U << ranks[i] % kWarp));
    }
  });
  grid_barrier();
}

template <bool kFew, class T>
__device__ void emit(const Board<T>& board, const TypedRule<T>& rule, const SortMemory& memory,
                     const Output& output) {
  // The blockers' lists are done with, and have room for both of these.
  const Output kept{board.blockers + 1, board.blockers};
  int* const by_group = kept.rows + board.count;
  const auto list_kept_ranks = [&] {
    list_kept(board, kept, [](int rank) { return rank; });
    grid_barrier();
    return *kept.count;
  };

  if (rule.max_per_class < board.count) {
    // Ranks ascend by image, so the order (class, rank) brings each group together.
    const int count = list_kept_ranks();
    const auto key_of = [&](int i) {
      const int rank = kept.rows[i];
      return NarrowKey{id_key(board.group(rank).label)} << 32 | static_cast<unsigned>(rank);
    };
    sort_keys<kFew, NarrowKey>(memory, count, key_of, [&](int position, NarrowKey key) {
      by_group[position] = row_of(key);
    });
    grid_barrier();
    drop_past_cap(board, by_group, count, rule.max_per_class,
                  [](Group a, Group b) { return a == b; });
  }
  if (rule.max_out < board.count) {
    drop_past_cap(board, kept.rows, list_kept_ranks(), rule.max_out,
                  [](Group a, Group b) { return a.image == b.image; });
  }
  list_kept(board, output, [&](int rank) { return board.rows[rank]; });
}

}  // namespace nms::cuda::tuned
