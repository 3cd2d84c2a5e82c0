// A stable sort of (key, value) pairs, for scores, classes, images and places alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "algorithms/cpu/tuned/scratch.hpp"
#include "algorithms/cpu/tuned/team.hpp"

namespace nms::cpu {

template <class Key>
struct alignas(2 * sizeof(Key)) Keyed {
  Key key;
  std::int32_t value;
};

using Keyed32 = Keyed<std::uint32_t>;

// Puts at least the first `needed` items in their places. Equal keys keep their order among the
// rest too, so a later call can go on from there. Key is a 32-bit or 64-bit unsigned integer.
template <class Key>
void sort(Team team, std::span<Keyed<Key>> items, std::int32_t needed, Scratch scratch);

template <class Key>
void sort(Team team, std::span<Keyed<Key>> items, Scratch scratch) {
  sort(team, items, static_cast<std::int32_t>(items.size()), scratch);
}

// Where the run of equal keys that holds `first` ends, in ascending key_at(i) for i below `end`.
template <class KeyAt>
std::int32_t end_of_run(std::int32_t first, std::int32_t end, const KeyAt& key_at) {
  const auto key = key_at(first);
  std::int32_t step = 1;
  while (step < end - first && key_at(first + step) == key) step *= 8;
  for (std::int32_t left = std::min(step, end - first); left > 1; left -= left / 2) {
    first += key_at(first + left / 2) == key ? left / 2 : 0;
  }
  return first + 1;
}

}  // namespace nms::cpu
