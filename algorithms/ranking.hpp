// The one definition of rank order, for CPU and GPU code: ascending image key, then score key,
// then tie order. A stable sort by the keys gives it, if the rows enter in that order.
#pragma once

#include <cstdint>

#include "algorithms/scalar.hpp"

namespace nms {

template <class T>
using ScoreKey = typename Scalar<T>::Bits;

// Above the key of every score but NaN; it sends a row that takes no part to the end.
template <class T>
inline constexpr ScoreKey<T> kLastScoreKey = ~ScoreKey<T>{0};

// Turns a score's bits into its key, and a key back into those bits.
template <class T>
NMS_HOST_DEVICE inline ScoreKey<T> flip_positive(ScoreKey<T> bits) {
  constexpr ScoreKey<T> kMagnitude = kLastScoreKey<T> / 2;
  return bits > kMagnitude ? bits : bits ^ kMagnitude;
}

// Falls as the score rises.
template <class T>
NMS_HOST_DEVICE inline ScoreKey<T> score_key(T score) {
  return flip_positive<T>(copy_bits<ScoreKey<T>>(score + T{0}));  // The sum turns -0.0 into 0.0.
}

template <class T>
NMS_HOST_DEVICE inline T score_of_key(ScoreKey<T> key) {
  return copy_bits<T>(flip_positive<T>(key));
}

// Rises with an image or class number.
NMS_HOST_DEVICE inline std::uint32_t id_key(std::int32_t id) {
  return static_cast<std::uint32_t>(id) ^ 0x80000000U;
}

// Which of two rows with equal scores ranks first.
struct TieOrder {
  bool higher_row_first = false;

  // The row at that place in the order.
  NMS_HOST_DEVICE std::int32_t row_at(std::int32_t place, std::int32_t count) const {
    return higher_row_first ? count - 1 - place : place;
  }
};

template <class Key>
NMS_HOST_DEVICE inline bool ranks_before_in_image(Key key_a, std::int32_t a, Key key_b,
                                                  std::int32_t b) {
  return key_a != key_b ? key_a < key_b : a < b;
}

template <class T>
bool ranks_before(const BoxInput<T>& input, std::int32_t a, std::int32_t b, TieOrder ties = {}) {
  if (input.image_of(a) != input.image_of(b)) return input.image_of(a) < input.image_of(b);
  return ranks_before_in_image(score_key(input.scores[a]), ties.row_at(a, input.count),
                               score_key(input.scores[b]), ties.row_at(b, input.count));
}

}  // namespace nms
