// A load-balanced search. Each thread submits a run of index entries, of any length. After a
// barrier, the warp or the whole block goes through all the entries, one for each lane at a time.
#pragma once

#include "algorithms/cuda/tuned/cell_index.cuh"

namespace nms::cuda::tuned {

// Items are numbered through a warp's runs, laid end to end. visit(is_real, tag, entry) is called
// on all lanes together. Each item comes once, with is_real set and with the tag of its run; spare
// lanes get is_real false.
template <class T>
class LoadBalancer {
 public:
  __device__ static void submit(Run run, int tag) {
    Submitted& own = submitted()[warp_in_block()];
    const unsigned filled = ballot(run.size > 0);
    const unsigned end = warp_inclusive_scan(run.size);
    const unsigned total = from_lane(end, kWarp - 1);
    if (run.size > 0) {
      own.runs[__popc(filled & lower_lanes())] = {run.begin - (end - run.size), tag};
    }
    own.last_items[lane()] = run.size > 0 && end < total ? end - 1 : kNever;
    if (lane() == 0) own.total = total;
  }

  // Goes through the warp's own runs, or through its share of the block's.
  template <bool kPlain, class Visit>
  __device__ static void for_each_item(const CellIndex<T, kPlain>& index, bool is_warp_scope,
                                       Visit visit) {
    int from = 0;
    int to = is_warp_scope && lane() != warp_in_block() ? 0 : steps_of(submitted()[lane()]);
    if (!is_warp_scope) {
      const int end = warp_inclusive_scan(to);
      const int share = ceil_div(from_lane(end, kWarp - 1), kWarpsPerBlock);
      const int own = warp_in_block() * share - (end - to);
      from = max(own, 0);
      to = min(own + share, to);
    }
    for (unsigned sources = ballot(from < to); sources != 0;) {
      const int source = take_bit(sources);
      visit_steps(index, submitted()[source], from_lane(from, source), from_lane(to, source),
                  visit);
    }
  }

 private:
  static constexpr unsigned kNever = ~0U - kWarp;

  struct alignas(8) SubmittedRun {
    unsigned offset;  // From an item's number to its position.
    int tag;
  };

  struct Submitted {
    SubmittedRun runs[kWarp];  // Those that are not empty.
    unsigned last_items[kWarp];
    unsigned total;
  };

  __device__ static Submitted* submitted() { return in_shared_memory<Submitted[kWarpsPerBlock]>(); }
  __device__ static int steps_of(const Submitted& runs) { return (runs.total + kWarp - 1) / kWarp; }

  template <bool kPlain, class Visit>
  __device__ static void visit_steps(const CellIndex<T, kPlain>& index, const Submitted& source,
                                     unsigned from, unsigned to, Visit visit) {
    const unsigned last_item = source.last_items[lane()];
    const unsigned total = source.total;
    const unsigned lower = lower_lanes();
    const unsigned size = index.size();
    int ended = __popc(ballot(last_item < from * kWarp));
    for (unsigned base = from * kWarp, item = base + lane(); base < to * kWarp;
         base += kWarp, item += kWarp) {
      // A mask of the items that end a run tells each of these 32 items which run it is in.
      const unsigned own_end = __funnelshift_lc(0, 1, last_item - base);
      const unsigned ends = warp_reduce(own_end, cg::bit_or<unsigned>());
      const SubmittedRun run = source.runs[ended + __popc(ends & lower)];
      ended += __popc(ends);
      const unsigned position = min(item, total - 1) + run.offset;
      const Entry<T> entry = index.entry_at(min(position, position - size));
      __syncwarp();  // Or the compiler puts off some of those loads until the first has come.
      visit(item < total, run.tag, entry);
      __syncwarp();
    }
  }
};

}  // namespace nms::cuda::tuned
