// A stable sort of (key, value) pairs. It orders scores, classes, images and curve positions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "algorithms/box.hpp"
#include "algorithms/cpu/tuned/scratch.hpp"
#include "algorithms/cpu/tuned/team.hpp"

namespace nms::cpu {

template <class Key>
struct alignas(2 * sizeof(Key)) Keyed {
  Key key;
  std::int32_t value;
};

using Keyed32 = Keyed<std::uint32_t>;

// Key is a 32-bit or 64-bit unsigned integer.
template <class Key>
void sort(Team team, std::span<Keyed<Key>> items, Scratch scratch);

// Galloping search for the end of the run of equal keys that starts at items[first].
inline std::int32_t end_of_run(const Keyed32* items, std::int32_t first, std::int32_t end) {
  static_assert(kMaxRows < 1 << 28, "or the step would overflow");
  const std::uint32_t key = items[first].key;
  std::int32_t step = 16;
  while (step < end - first && items[first + step].key == key) step *= 16;
  for (step /= 2; step > 0; step /= 2) {
    const std::int32_t probe = std::min(first + step, end - 1);
    first = items[probe].key == key ? probe : first;
  }
  return first + 1;
}

}  // namespace nms::cpu
