// A stable sort of (key, value) pairs in linear time, in the caller's memory.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

#include "algorithms/cpu/steps/tuning.hpp"

namespace nms::cpu {

template <class Key>
struct Keyed {
  Key key;
  std::int32_t value;
};

// Values must ascend on entry. On return `items` is sorted; it may have swapped with `scratch`.
template <class Key>
void radix_sort(Keyed<Key>*& items, Keyed<Key>*& scratch, std::int32_t count) {
  if (count <= kLargestComparisonSort) {
    std::sort(items, items + count, [](const auto& a, const auto& b) {
      return std::pair(a.key, a.value) < std::pair(b.key, b.value);
    });
    return;
  }

  // Bits above the highest that differs need no pass: class numbers usually take one.
  Key differing = 0;
  for (const auto& item : std::span(items, count)) differing |= item.key ^ items[0].key;
  const int bits = static_cast<int>(std::bit_width(differing));
  if (bits == 0) return;
  const int widest = count < (1 << kWidestDigit) ? 8 : kWidestDigit;
  const int passes = (bits + widest - 1) / widest;
  const int digit_bits = (bits + passes - 1) / passes;
  const std::uint32_t digits = 1U << digit_bits;

  std::array<std::int32_t, 1 << kWidestDigit> starts;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit = [=](const Keyed<Key>& item) { return (item.key >> shift) & (digits - 1); };
    std::fill_n(starts.begin(), digits, 0);
    for (const auto& item : std::span(items, count)) ++starts[digit(item)];
    std::exclusive_scan(starts.begin(), starts.begin() + digits, starts.begin(), 0);
    for (const auto& item : std::span(items, count)) scratch[starts[digit(item)]++] = item;
    std::swap(items, scratch);
  }
}

}  // namespace nms::cpu
