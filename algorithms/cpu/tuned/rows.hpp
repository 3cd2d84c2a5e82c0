// The passes over whole columns at the start and the end of a call.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/rule.hpp"

namespace nms::cpu {

inline bool ascends(Team team, const std::int32_t* ids, std::int32_t count) {
  std::array<bool, kMostThreads> falls{};
  team.for_each_part(count - 1, [&](int index, Range part) {
    int fall = 0;
    for (std::int32_t i = part.begin; i < part.end; ++i) fall |= ids[i] > ids[i + 1] ? 1 : 0;
    falls[index] = fall != 0;
  });
  return std::count(falls.begin(), falls.end(), true) == 0;
}

template <class T>
bool all_finite(const Box<T>* boxes, Range rows) {
  // Four sums that vectorise as one. x - x is NaN unless x is finite.
  typename Scalar<T>::Bits nonzero = 0;
  const T* values = &boxes[rows.begin].x1;
  for (std::int32_t i = 0; i < 4 * rows.size(); ++i) {
    nonzero |= copy_bits<typename Scalar<T>::Bits>(values[i] * 0) << 1;
  }
  return nonzero == 0;
}

// Writes the admitted ones of `places` and returns their number. `order` gives each place's row,
// or is null if they are the same.
template <class T>
std::int32_t admit_part(const BoxInput<T> input, const TypedRule<T> rule, const Keyed32* order,
                        Range places, RankedRow<T>* to) {
  std::int32_t count = 0;
  const auto add = [&](std::int32_t row, const Box<T>& box) {
    const T score = input.scores[row];
    to[count] = {score_key(score), row};
    count += rule.admits(box, score) ? 1 : 0;
  };
  if (order != nullptr || !all_finite(input.boxes, places)) {
    for (std::int32_t place = places.begin; place < places.end; ++place) {
      const std::int32_t row = order != nullptr ? order[place].value : place;
      add(row, input.boxes[row]);
    }
    return count;
  }
  // Without a filter nearly every call admits every row, and this loop vectorises.
  if (!rule.has_score_min) {
    for (std::int32_t row = places.begin; row < places.end; ++row) {
      const T score = input.scores[row];
      to[row - places.begin].key = score_key(score);
      to[row - places.begin].value = row;
      count += rule.admits({}, score) ? 1 : 0;
    }
    if (count == places.size()) return count;
    count = 0;
  }
  for (std::int32_t row = places.begin; row < places.end; ++row) add(row, {});
  return count;
}

template <class T>
std::int32_t admit(Team team, const BoxInput<T>& input, const TypedRule<T>& rule,
                   const Keyed32* order, Range places, RankedRow<T>* to) {
  std::array<std::int32_t, kMostThreads> counts{};
  team.for_each_part(places.size(), [&](int index, Range part) {
    counts[index] = admit_part(
        input, rule, order, {places.begin + part.begin, places.begin + part.end}, to + part.begin);
  });
  std::int32_t count = counts[0];
  for (int index = 1; index < team.size(); count += counts[index++]) {
    const std::int32_t begin = team.part(index, places.size()).begin;
    if (begin != count) std::copy_n(to + begin, counts[index], to + count);
  }
  return count;
}

inline std::int32_t count_kept(const bool* kept, Range places) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(kept);
  return std::accumulate(bytes + places.begin, bytes + places.end, 0);
}

// Writes the rows of the first `wanted` kept places. There are that many among `places`.
template <class Row>
void write_kept(Team team, const Row* ranked, const bool* kept, std::int32_t places,
                std::int32_t wanted, std::int32_t* rows) {
  std::array<std::int32_t, kMostThreads + 1> starts;
  starts[0] = 0;
  starts[1] = wanted;
  if (team.size() > 1) {
    team.for_each_part(places,
                       [&](int index, Range part) { starts[index + 1] = count_kept(kept, part); });
    std::partial_sum(starts.begin(), starts.begin() + team.size() + 1, starts.begin());
  }
  team.for_each_part(places, [&](int index, Range part) {
    const std::ptrdiff_t end = std::min(starts[index + 1], wanted);
    for (std::ptrdiff_t next = starts[index], place = part.begin; next < end; ++place) {
      rows[next] = ranked[place].value;
      next += static_cast<int>(kept[place]);
    }
  });
}

}  // namespace nms::cpu
