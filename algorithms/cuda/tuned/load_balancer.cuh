// A load-balanced search. Each thread submits a run of index entries, of any length. The runs are
// cut into chunks of a few entries. After a barrier, the warp or the whole block goes through all
// the chunks, one for each lane at a time.
#pragma once

#include "algorithms/cuda/tuned/cell_index.cuh"

namespace nms::cuda::tuned {

// A chunk's entries lie `stride` apart, so that neighbouring lanes load neighbouring entries. With
// more than one entry a chunk, a run's last chunks may reach past its end. A search then sees a few
// entries that it did not ask for, or sees them twice.
struct Chunk {
  __device__ unsigned position(int entry) const { return min(first + entry * stride, last); }

  unsigned first;
  unsigned stride;
  unsigned last;  // Of the whole index.
  int tag;        // Of its run.
  bool is_real;   // False on a lane that only pads the warp.
};

// A warp's runs. Their chunks are numbered through the runs, laid end to end.
struct SubmittedRuns {
  static constexpr int kTagBits = 10;
  static_assert(kLongestRun < 1U << (32 - kTagBits));

  struct alignas(8) {
    unsigned offset;  // From a chunk's number to its first position.
    unsigned stride_and_tag;
  } runs[kWarp];  // Those that are not empty.
  unsigned last_chunks[kWarp];
  unsigned total;
};

// visit(chunk) is called on all lanes together, and each chunk comes once.
template <int kEntriesPerChunk>
class LoadBalancer {
 public:
  __device__ static void submit(Run run, int tag) {
    SubmittedRuns& own = submitted()[warp_in_block()];
    const unsigned chunks = (run.size + kEntriesPerChunk - 1) / kEntriesPerChunk;
    const unsigned filled = ballot(chunks > 0);
    const unsigned end = warp_inclusive_scan(chunks);
    const unsigned total = from_lane(end, kWarp - 1);
    if (chunks > 0) {
      own.runs[__popc(filled & lower_lanes())] = {run.begin - (end - chunks),
                                                  chunks << SubmittedRuns::kTagBits | tag};
    }
    own.last_chunks[lane()] = chunks > 0 && end < total ? end - 1 : kNever;
    if (lane() == 0) own.total = total;
  }

  // Goes through the warp's own runs, or through its share of the block's.
  template <class Visit>
  __device__ static void for_each_chunk(int index_size, bool is_warp_scope, Visit visit) {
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
      visit_steps(index_size, submitted()[source], from_lane(from, source), from_lane(to, source),
                  visit);
    }
  }

 private:
  static constexpr unsigned kNever = ~0U - kWarp;

  __device__ static SubmittedRuns* submitted() {
    return in_shared_memory<SubmittedRuns[kWarpsPerBlock]>();
  }
  __device__ static int steps_of(const SubmittedRuns& runs) {
    return (runs.total + kWarp - 1) / kWarp;
  }

  template <class Visit>
  __device__ static void visit_steps(unsigned index_size, const SubmittedRuns& source,
                                     unsigned from, unsigned to, Visit visit) {
    constexpr int kTagBits = SubmittedRuns::kTagBits;
    const unsigned last_chunk = source.last_chunks[lane()];
    const unsigned total = source.total;
    int ended = __popc(ballot(last_chunk < from * kWarp));
    for (unsigned base = from * kWarp; base < to * kWarp; base += kWarp) {
      // A mask of the chunks that end a run tells each of these 32 chunks which run it is in.
      const unsigned own_end = __funnelshift_lc(0, 1, last_chunk - base);
      const unsigned ends = warp_reduce(own_end, cg::bit_or<unsigned>());
      const auto run = source.runs[ended + __popc(ends & lower_lanes())];
      ended += __popc(ends);
      const unsigned number = base + lane();
      visit(Chunk{min(number, total - 1) + run.offset, run.stride_and_tag >> kTagBits,
                  index_size - 1, static_cast<int>(run.stride_and_tag % (1U << kTagBits)),
                  number < total});
      __syncwarp();
    }
  }
};

}  // namespace nms::cuda::tuned
