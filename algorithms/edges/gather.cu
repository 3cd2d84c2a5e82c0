// Compacts per-sample edge marks into a list: count the marks per chunk, prefix-sum the counts, and
// recompute each marked edge at its output position. That moves less memory than storing all edges.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "algorithms/edges/gpu_steps.cuh"

namespace nms::edges {
namespace {

constexpr int kThreads = 256;
constexpr int kChunk = kThreads * kPackBytes;
constexpr int kSumThreads = 1024;

// Loads this thread's 16 marks as a bit mask.
__device__ unsigned own_marks(const std::uint8_t* marks) {
  using Bytes = Pack<std::uint8_t, kPackBytes>;
  const Bytes bytes =
      reinterpret_cast<const Bytes*>(marks + std::int64_t{kChunk} * blockIdx.x)[threadIdx.x];
  unsigned bits = 0;
#pragma unroll
  for (int i = 0; i < kPackBytes; ++i) bits |= unsigned{bytes.lane[i]} << i;
  return bits;
}

__global__ void __launch_bounds__(kThreads) count_marks(MarkedSamples marked) {
  using Reduce = cub::BlockReduce<int, kThreads>;
  __shared__ Reduce::TempStorage storage;
  const int count = Reduce(storage).Sum(__popc(own_marks(marked.marks)));
  if (threadIdx.x == 0) marked.starts[blockIdx.x] = count;
}

// An in-place exclusive scan of the counts, by a single block.
__global__ void __launch_bounds__(kSumThreads)
    sum_counts(MarkedSamples marked, std::int64_t* total) {
  using Scan = cub::BlockScan<int, kSumThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  std::int64_t earlier = 0;
  for (int first = 0; first < marked.chunks; first += kSumThreads) {
    const int chunk = first + threadIdx.x;
    const int count = chunk < marked.chunks ? static_cast<int>(marked.starts[chunk]) : 0;
    int before = 0;
    int sum = 0;
    Scan(storage).ExclusiveSum(count, before, sum);
    if (chunk < marked.chunks) marked.starts[chunk] = earlier + before;
    earlier += sum;
    __syncthreads();  // The storage is used again.
  }
  if (threadIdx.x == 0) *total = earlier;
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    write_edges(MarkedSamples marked, Planes<T> planes, EdgeTest<T> test, EdgeList<T> list) {
  using Scan = cub::BlockScan<int, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  __shared__ std::uint16_t offsets[kChunk];

  // Compact the marked samples first, so that no thread idles on an unmarked one.
  unsigned bits = own_marks(marked.marks);
  int place = 0;
  int count = 0;
  Scan(storage).ExclusiveSum(__popc(bits), place, count);
  for (; bits != 0; bits &= bits - 1) offsets[place++] = threadIdx.x * kPackBytes + __ffs(bits) - 1;
  __syncthreads();

  // Only the chunk's first sample needs a 64-bit division. The rest are 32-bit offsets from it.
  const std::int64_t first = std::int64_t{kChunk} * blockIdx.x;
  const int first_y = static_cast<int>(first / planes.grid.width);
  const int first_x = static_cast<int>(first - planes.grid.index_of(0, first_y));
  const std::int64_t start = marked.starts[blockIdx.x];
  for (int i = threadIdx.x; i < count && start + i < list.capacity; i += kThreads) {
    const int along = first_x + offsets[i];
    list.edges[start + i] =
        test.edge_at(planes, along % planes.grid.width, first_y + along / planes.grid.width);
  }
}

}  // namespace

MarkedSamples::MarkedSamples(Arena& arena, Grid grid)
    : chunks(static_cast<int>((grid.samples() + kChunk - 1) / kChunk)),
      marks(arena.take<std::uint8_t>(std::size_t{kChunk} * chunks)),
      starts(arena.take<std::int64_t>(chunks)) {}

template <class T>
void MarkedSamples::gather(const EdgeCall<T>& call, EdgeList<T> list) const {
  const std::int64_t samples = call.planes.grid.samples();
  if (const std::int64_t padding = std::int64_t{kChunk} * chunks - samples; padding > 0) {
    cuda::check(cudaMemsetAsync(marks + samples, 0, padding, call.stream), "clearing marks");
  }
  cuda::launch(count_marks, chunks, kThreads, call.stream, *this);
  cuda::launch(sum_counts, 1, kSumThreads, call.stream, *this, list.count);
  cuda::launch(write_edges<T>, chunks, kThreads, call.stream, *this, call.planes, call.test, list);
}

template void MarkedSamples::gather(const EdgeCall<float>&, EdgeList<float>) const;
template void MarkedSamples::gather(const EdgeCall<double>&, EdgeList<double>) const;

}  // namespace nms::edges
