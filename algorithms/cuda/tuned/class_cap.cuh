// Drops the kept ranks past max_per_class.
#pragma once

#include "algorithms/cuda/tuned/emit.cuh"
#include "algorithms/cuda/tuned/grid_barrier.cuh"

namespace nms::cuda::tuned {

// `scratch` has room for two numbers a rank and one more. sort(count, key_of, place) is one of the
// sorts. Ends with a barrier.
template <class T, class Sort>
__device__ void cap_classes(const BoxInput<T>& input, const Ranks& ranks, unsigned* kept_bits,
                            int cap, int* scratch, Sort sort) {
  const KeptRows kept{scratch + 1, scratch};
  const Range own = block_share_of(ranks.words());
  list_set_bits(kept_bits + own.begin, ranks.count, own, share_of_set_bits(kept_bits, own.begin),
                kNoLimit, kept, [](int rank) { return rank; });
  grid_barrier();

  // Ranks ascend by image, so the order (class, rank) brings each group together.
  const int count = *kept.count;
  int* const by_group = kept.rows + ranks.count;
  const auto group_of = [&](int rank) { return input.group_of(ranks.rows[rank]); };
  const auto key_of = [&](int i) {
    const int rank = kept.rows[i];
    return NarrowKey::of(id_key(group_of(rank).label), rank);
  };
  sort(count, key_of, [&](int position, NarrowKey key) { by_group[position] = key.number(); });
  grid_barrier();

  for_each_index(count, [&](int i) {
    if (i >= cap && group_of(by_group[i - cap]) == group_of(by_group[i])) {
      atomicAnd(&kept_bits[by_group[i] / kWarp], ~(1U << by_group[i] % kWarp));
    }
  });
  grid_barrier();
}

}  // namespace nms::cuda::tuned
