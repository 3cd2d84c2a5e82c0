// Step 1: lay the rows out in rank order and apply the filters.
#pragma once

#include "algorithms/cuda/tuned/board.cuh"
#include "algorithms/cuda/tuned/sort.cuh"
#include "algorithms/ranking.hpp"

namespace nms::cuda::tuned {

// Image, score and row in one number. The narrow key has no room for an image or a double.
using NarrowKey = std::uint64_t;
using WideKey = unsigned __int128;

template <class Key, class T>
__device__ Key rank_key(const BoxInput<T>& input, const TypedRule<T>& rule, int row) {
  // Only top-k counts ranks, so only it needs the dropped rows moved to their image's end.
  const T score = input.scores[row];
  const bool goes_last = rule.top_k != kNoLimit && !rule.admits(input.boxes[row], score);
  Key key = Key{goes_last ? kLastScoreKey<T> : score_key(score)} << 32 | static_cast<unsigned>(row);
  if constexpr (sizeof(Key) == sizeof(WideKey)) key |= Key{id_key(input.image_of(row))} << 96;
  return key;
}

template <bool kFew, class T, class Key>
__device__ void rank_rows(const BoxInput<T>& input, const TypedRule<T>& rule, const Board<T>& board,
                          Key* scratch) {
  const auto key_of = [&](int row) { return rank_key<Key>(input, rule, row); };
  sort_keys<kFew>(input.count, scratch, key_of, [&](int rank, Key key) {
    const auto row = static_cast<int>(static_cast<unsigned>(key));
    const Box<T> box = input.boxes[row];
    const bool admitted = rule.admits(box, input.scores[row]);
    if (board.has_groups) board.groups[rank] = input.group_of(row);
    board.rows[rank] = row;
    // An empty box in a dropped row's place conflicts with nothing.
    board.boxes[rank] = admitted ? box : Box<T>{};
    board.states[rank] = !admitted ? kDropped : rule.pair.is_inert(box) ? kKept : kOpen;
  });
  grid_barrier();

  if (rule.top_k >= input.count) return;
  for_each_index(input.count, [&](int rank) {
    if (!board.within(rank, rule.top_k)) board.states[rank] = kDropped;
  });
  grid_barrier();
}

}  // namespace nms::cuda::tuned
