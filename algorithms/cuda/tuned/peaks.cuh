// Thins out a crowd, where listing every box's blockers would be quadratic. It is one round of
// Luby's algorithm for independent sets, with the ranks as priorities.
//
// A peak is a box without a blocker in the index. Only peaks read their whole neighbourhood, since
// any other box stops at its first blocker.
#pragma once

#include "algorithms/cuda/tuned/likely_peaks.cuh"
#include "algorithms/cuda/tuned/search.cuh"

namespace nms::cuda::tuned {

// Keeps the peaks, and drops their neighbours. The index must hold every box that is not dropped
// and has not yet suppressed its neighbours. It uses the memory of the lists. Ends with a grid
// barrier.
template <class T, bool kPlain, class Refinement>
__device__ void keep_peaks(const SearchGraph<T, kPlain, Refinement>& graph,
                           const CellIndex<T, kPlain>& index) {
  const BlockQueue queue = likely_peaks(
      index, graph.list_memory,
      [](const Entry<T>& entry) { return static_cast<unsigned>(entry.rank); },
      [&](const Entry<T>& higher, const Entry<T>& lower) {
        return graph.surely_conflict(higher, lower);
      });
  queue.for_each_batch(index, [&](int batch, int position) {
    const int found = search_batch<Search::probe>(graph, index, batch, false);
    if (position == kNotInserted || is_blocked(found)) return;
    graph.store_state(own_query<T>(batch).rank, kKept);
    if (found > 0) queue.add(position);
  });
  queue.for_each_batch(index, [&](int batch, int /*position*/) {
    search_batch<Search::suppress>(graph, index, batch, false);
  });
  grid_barrier();
}

}  // namespace nms::cuda::tuned
