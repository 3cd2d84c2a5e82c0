// Walks the index for a batch of query boxes, and hands the entries near each to a test. Every
// search is built on this.
#pragma once

#include <limits>

#include "algorithms/cuda/tuned/load_balancer.cuh"
#include "algorithms/cuda/tuned/ranks.cuh"
#include "algorithms/cuda/tuned/run_walker.cuh"

namespace nms::cuda::tuned {

// What a walk has found for one query: kBlocked, or else a count that the test may keep.
inline constexpr int kBlocked = std::numeric_limits<int>::min();

__device__ inline bool is_blocked(int findings) { return findings < 0; }

// A warp has `batch` queries at once, a power of two. Lane l works on query l % batch. This gives a
// thread's query its number within the block.
template <class T>
__device__ int query_number(int batch, int thread = thread_in_block()) {
  return thread / kWarp * kLargestBatch<T> + (thread & (batch - 1));
}

template <class T>
inline constexpr int kBlockQueries = kWarpsPerBlock* kLargestBatch<T>;

template <class T>
__device__ Entry<T>* block_queries() {
  return in_step_memory<Entry<T>[kBlockQueries<T>]>();
}

template <class T>
__device__ Entry<T>& own_query(int batch) {
  return block_queries<T>()[query_number<T>(batch)];
}

// The least batch with which so many warps take all the queries at once, or else the largest.
template <class T>
__device__ int batch_for(int queries, int warps) {
  const int shift = max(__clz(warps) - __clz(queries), 0);
  return min(1 << (warps << shift < queries ? shift + 1 : shift), kLargestBatch<T>);
}

template <class T>
struct WalkFindings {
  int by_query[kBlockQueries<T>];
};

enum class Walk {
  whole,
  ahead,          // Half of the neighbourhood, as RunWalker describes.
  until_blocked,  // A query's walk ends soon after the test has set kBlocked.
  once_each,      // The whole walk, with purpose_of() for each chunk. It takes one entry a chunk.
};

__device__ inline RunPurpose& purpose_of(int tag) {
  return in_shared_memory<RunPurpose[kThreads]>()[tag];
}

// Walks for the warp's queries, but for those with kNoRank. test(chunk, query, findings) comes on
// all lanes together. Each lane gets the findings for its own query. With warp scope, each warp
// tests its own chunks. Otherwise the whole block must call this, and its warps share their chunks.
template <Walk kWalk, int kEntriesPerChunk, class T, bool kPlain, class Test>
__device__ int walk_batch(const CellIndex<T, kPlain>& index, int batch, bool is_warp_scope,
                          Test test) {
  static_assert(kWalk != Walk::once_each || kEntriesPerChunk == 1);
  using Balancer = LoadBalancer<kEntriesPerChunk>;
  int* const findings = in_shared_memory<WalkFindings<T>>().by_query;
  const int own = query_number<T>(batch);
  if (lane() < batch) findings[own] = 0;
  __syncwarp();

  const int batch_shift = __ffs(batch) - 1;
  RunWalker<T, kPlain, kWalk == Walk::ahead> walker(index, own_query<T>(batch),
                                                    lane() >> batch_shift, kWarp >> batch_shift);
  if (own_query<T>(batch).rank == kNoRank) walker.stop();
  // A walk that may end early takes a long run in growing pieces, and checks after each.
  for (unsigned longest = kWalk == Walk::until_blocked ? kFirstPiece : kLongestRun;;
       longest = min(longest * kPieceGrowth, kLongestRun)) {
    Balancer::submit(walker.take_run(longest), kWalk == Walk::once_each ? thread_in_block() : own);
    if constexpr (kWalk == Walk::once_each) purpose_of(thread_in_block()) = walker.purpose();
    is_warp_scope ? __syncwarp() : __syncthreads();
    Balancer::for_each_chunk(index.size(), is_warp_scope, [&](Chunk chunk) {
      const int query = kWalk == Walk::once_each ? query_number<T>(batch, chunk.tag) : chunk.tag;
      test(chunk, query, findings[query]);
    });
    __syncwarp();
    if (is_warp_scope ? ballot(!walker.is_done()) == 0 : !__syncthreads_or(!walker.is_done()))
      break;
    if (kWalk == Walk::until_blocked && is_blocked(findings[own])) walker.stop();
  }
  const int found = findings[own];
  __syncwarp();
  return found;
}

}  // namespace nms::cuda::tuned
