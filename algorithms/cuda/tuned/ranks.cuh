// The rows in rank order.
#pragma once

#include <cstdint>
#include <type_traits>

#include "algorithms/arena.hpp"
#include "algorithms/cuda/tuned/counting_sort.cuh"
#include "algorithms/cuda/tuned/kernel_rule.cuh"
#include "algorithms/cuda/tuned/state.cuh"

namespace nms::cuda::tuned {

inline constexpr int kNoRank = -1;

// A key for float32 scores that sorts more quickly than a WideKey. It keeps only the low
// kPackedImageBits of an image id, so it cannot order a larger or a negative one. A row's number
// must be below kNumberMask, which is that of last().
using PackedKey = SortKey<std::uint64_t, std::uint64_t, 32 - kPackedImageBits>;

// Image, score and place in the order of ties, as one number. The key type may leave out the image
// if there is none.
template <class Key, class T, bool kPlain>
__device__ Key rank_key(const BoxInput<T>& input, const KernelRule<T, kPlain>& rule, int place) {
  const int row = rule.row_at(place, input.count);
  // Only top-k counts ranks, so only it needs invalid rows moved to their image's end, where those
  // below score_min already are. A branch here would make several keys' loads wait for each other.
  Box<T> box{};
  if (rule.top_k < input.count) box = input.boxes[row];
  const T score = input.scores[row];
  const T nan_if_invalid =
      fma(box.x1, T{0}, fma(box.y1, T{0}, fma(box.x2, T{0}, fma(box.y2, T{0}, score))));
  typename Key::Order order = isnan(nan_if_invalid) ? kLastScoreKey<T> : score_key(score);
  if constexpr (sizeof order > sizeof score) {
    order |= typename Key::Order{id_key(input.images[row])} << 8 * sizeof score;
  }
  return Key::of(order, place);
}

// Calls use(Key()) with the narrowest type that holds any rank key of such an input.
template <class T, class Use>
__device__ void with_key_type(const BoxInput<T>& input, Use use) {
  constexpr bool kIsFloat = sizeof(T) == sizeof(float);
  if (input.images == nullptr) return use(std::conditional_t<kIsFloat, NarrowKey, WideKey>());
  use(std::conditional_t<kIsFloat, WideKey, WidestKey>());
}

// An input row with its first state. An inert box, which can overlap nothing, is kept at once.
template <class T>
struct Row {
  Row() = default;

  template <bool kPlain>
  __device__ Row(const BoxInput<T>& input, const KernelRule<T, kPlain>& rule, int place) {
    const int number = rule.row_at(place, input.count);
    const Box<T> given = input.boxes[number];
    box = rule.repaired(given);
    group = input.group_of(number);
    state = !rule.admits(given, input.scores[number]) ? kDropped
            : rule.is_inert(box)                      ? kKept
                                                      : kUndecided;
  }

  Box<T> box;
  Group group;
  State state;
};

struct Ranks {
  __device__ int words() const { return ceil_div(count, kWarp); }
  __device__ State& state_of(int rank) const { return states[rank << state_shift]; }

  template <class T, bool kPlain, class Key>
  __device__ void place(const KernelRule<T, kPlain>& rule, int rank, Key key) const {
    rows[rank] = rule.row_at(key.number(), count);
    if constexpr (sizeof(typename Key::Order) > sizeof(T)) {
      images[rank] = static_cast<unsigned>(key.order() >> 8 * sizeof(T));
    }
  }

  // Whether the rank is among the `depth` best of its image. One that is not can suppress only
  // others that are not, so the cut at top-k is made by never keeping it.
  __device__ bool within(int rank, int depth) const {
    return rank < depth || (images != nullptr && images[rank - depth] != images[rank]);
  }

  int count;
  int* rows;
  State* states;
  unsigned* images;     // Their keys; null without images.
  int state_shift = 0;  // The states lie 2^state_shift bytes apart.
};

// Up to `spread_rows` rows, the states are spread out. A larger input takes no less memory, so that
// a workspace also serves every smaller one.
inline Ranks take_ranks(Arena& arena, const Shape& shape, int spread_rows = 0) {
  const int count = shape.count;
  const int state_bytes = greater(count, lesser(count, spread_rows) << kSpreadStateShift);
  return {count, arena.take<int>(count), arena.take<State>(state_bytes),
          shape.has_images ? arena.take<unsigned>(count) : nullptr,
          count <= spread_rows ? kSpreadStateShift : 0};
}

}  // namespace nms::cuda::tuned
