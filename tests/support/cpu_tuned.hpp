// Runs cpu-tuned on a given number of threads, or one of its strategies alone.
#pragma once

#include <valarray>

#include "algorithms/cpu/tuned/group.hpp"
#include "tests/support/expect.hpp"

namespace nms::test {

template <class T>
Rows tuned(const Set<T>& set, const Rule& rule, int threads) {
  harness::PreparedCall<T> prepared(find_algorithm("cpu-tuned"), set, rule,
                                    harness::make_backend(Device::cpu));
  prepared.set_threads(threads);
  prepared.poison();
  prepared.call();
  return prepared.answer();
}

template <class T>
void expect_on_any_threads(const Set<T>& set, const Rule& rule, const Rows& expected) {
  INFO(describe(set.view().shape(), rule));
  for (const int threads : {1, 2, 7, 1000}) {
    INFO(threads << " threads");
    expect_same(expected, tuned(set, rule, threads));
  }
}

// Runs suppress(group, scratch) on a set of one group.
template <class T, class Suppress>
Rows kept_by(const Set<T>& set, const Rule& rule, const Suppress& suppress) {
  const TypedRule<T> typed(rule);
  std::vector<cpu::RankedRow<T>> ranked;
  for (std::int32_t row = 0; row < set.size(); ++row) {
    if (!typed.admits(set.boxes[row], set.scores[row])) continue;
    ranked.push_back({score_key(set.scores[row]), row});
  }
  if (typed.ties.higher_row_first) std::reverse(ranked.begin(), ranked.end());
  std::stable_sort(ranked.begin(), ranked.end(), [](auto a, auto b) { return a.key < b.key; });
  const auto size = static_cast<std::int32_t>(ranked.size());
  std::valarray<bool> kept(size);
  std::vector<std::byte> scratch(std::max(size, 2048) * cpu::kScratchPerRow<T>, std::byte{0xA5});
  suppress(cpu::RankedGroup<T>{typed.pair, set.boxes.data(), ranked.data(), &kept[0], nullptr, size,
                               typed.max_out, typed.repairs_corners},
           cpu::Scratch(scratch.data()));
  Rows rows;
  for (std::int32_t rank = 0; rank < size; ++rank) {
    if (kept[rank]) rows.push_back(ranked[rank].value);
  }
  return rows;
}

}  // namespace nms::test
