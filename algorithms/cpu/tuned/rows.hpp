// The passes over whole columns at the start and the end of a call.
#pragma once

#include <cstdint>
#include <limits>

#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/rule.hpp"

namespace nms::cpu {

// Writes where each run of equal ids ends, and returns the number of runs; 0 unless the ids ascend.
// `ends` has room for `count`, which is above 0.
std::int32_t find_runs(Team team, const std::int32_t* ids, std::int32_t count, std::int32_t* ends);

// An image's rows, in ascending order.
template <class T>
struct ImageRows {
  BoxInput<T> input;
  const Keyed32* order;  // The values are the places' rows. Null if places and rows are the same.
  Range places;

  std::int32_t row(std::int32_t place) const {
    return order != nullptr ? order[place].value : place;
  }
};

template <class T>
inline constexpr T kAnyScore = -std::numeric_limits<T>::infinity();

// A score that, judging by a sample, somewhat more than `wanted` rows reach. It is kAnyScore where
// that would be most of them.
template <class T>
T score_reached_by(double wanted, const ImageRows<T>& image, Scratch scratch);

// Writes the rows that reach `least_score` and that the rule admits, and returns their number.
template <class T>
std::int32_t admit(Team team, const ImageRows<T>& image, const TypedRule<T>& rule, T least_score,
                   RankedRow<T>* to);

std::int32_t count_kept(Team team, const bool* kept, std::int32_t places);

// Writes the rows of the first `wanted` kept places. There are that many among `places`.
template <class Key>
void write_kept(Team team, const Keyed<Key>* ranked, const bool* kept, std::int32_t places,
                std::int32_t wanted, std::int32_t* rows);

}  // namespace nms::cpu
