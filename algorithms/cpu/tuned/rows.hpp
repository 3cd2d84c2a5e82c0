// Linear passes at the start and end of a call: finding images, filtering rows, writing the output.
#pragma once

#include <cstdint>
#include <limits>

#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/rule.hpp"

namespace nms::cpu {

// Writes the end of each run of equal ids. Returns the number of runs, or 0 if ids are unsorted.
// `count` must be positive, and `ends` must have room for `count` entries.
std::int32_t find_runs(Team team, const std::int32_t* ids, std::int32_t count, std::int32_t* ends);

// An image's rows, in ascending order.
template <class T>
struct ImageRows {
  BoxInput<T> input;
  const Keyed32* order;  // Maps a place (a position) to its row. Null for the identity.
  Range places;

  std::int32_t row(std::int32_t place) const {
    return order != nullptr ? order[place].value : place;
  }
};

template <class T>
inline constexpr T kAnyScore = -std::numeric_limits<T>::infinity();

// Estimates from a sample a score that slightly more than `wanted` rows reach. Returns kAnyScore if
// most rows would reach it anyway.
template <class T>
T score_reached_by(double wanted, const ImageRows<T>& image, Scratch scratch);

// Writes the rows that reach `least_score` and that the rule admits, and returns their number.
template <class T>
std::int32_t admit(Team team, const ImageRows<T>& image, const TypedRule<T>& rule, T least_score,
                   RankedRow<T>* to);

std::int32_t count_kept(Team team, const bool* kept, std::int32_t places);

// Writes the first `wanted` kept rows. The first `places` entries must hold at least that many.
template <class Key>
void write_kept(Team team, const Keyed<Key>* ranked, const bool* kept, std::int32_t places,
                std::int32_t wanted, std::int32_t* rows);

}  // namespace nms::cpu
