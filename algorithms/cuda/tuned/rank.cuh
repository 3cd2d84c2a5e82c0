// Step 1: lay the rows out in rank order and apply the filters.
#pragma once

#include "algorithms/cuda/tuned/board.cuh"
#include "algorithms/cuda/tuned/sort.cuh"
#include "algorithms/ranking.hpp"

namespace nms::cuda::tuned {

// Image, score and row in one number. The narrow key has no room for an image or a double.
template <class Key, class T>
__device__ Key rank_key(const BoxInput<T>& input, const TypedRule<T>& rule, int row) {
  // Only top-k counts ranks, so only it needs the dropped rows moved to their image's end.
  const T score = input.scores[row];
  const bool goes_last = rule.top_k != kNoLimit && !rule.admits(input.boxes[row], score);
  Key key = Key{goes_last ? kLastScoreKey<T> : score_key(score)} << 32 | static_cast<unsigned>(row);
  if constexpr (sizeof(Key) == sizeof(WideKey)) key |= Key{id_key(input.image_of(row))} << 96;
  return key;
}

template <class T>
__device__ State place_row(const BoxInput<T>& input, const TypedRule<T>& rule,
                           const Board<T>& board, int rank, int row) {
  const Box<T> box = input.boxes[row];
  const Group group = input.group_of(row);
  const bool admitted = rule.admits(box, input.scores[row]);
  const State state = !admitted ? kDropped : rule.pair.is_inert(box) ? kKept : kOpen;
  if (board.has_groups) board.groups[rank] = group;
  board.rows[rank] = row;
  board.boxes[rank] = box;
  board.states[rank] = state;
  return state;
}

// Ends with a barrier.
template <class Key, class T>
__device__ void rank_rows(const BoxInput<T>& input, const TypedRule<T>& rule, const Board<T>& board,
                          const SortMemory& memory) {
  sort_keys<false, Key>(
      memory, input.count, [&](int row) { return rank_key<Key>(input, rule, row); },
      [&](int rank, Key key) { place_row(input, rule, board, rank, row_of(key)); });
  grid_barrier();
}

// A rank dropped here blocks only later ranks of its image, which are dropped too.
template <class T>
__device__ void keep_top_k(const Board<T>& board, int top_k) {
  if (top_k >= board.count) return;
  for_each_index(board.count, [&](int rank) {
    if (!board.within(rank, top_k)) board.states[rank] = kDropped;
  });
  grid_barrier();
}

}  // namespace nms::cuda::tuned
