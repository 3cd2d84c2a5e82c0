// edge-cuda-tuned: uses no shared memory and no barriers. Each thread handles a patch of samples,
// and issues all of its loads up front to hide memory latency.
// Cost: one pass over the planes and the output.
#include "algorithms/edges/gpu_steps.cuh"

namespace nms::edges {
namespace {

constexpr int kWarp = 32;
constexpr int kWarps = 4;  // A block's warps are stacked vertically, and share rows through L1.
constexpr int kThreads = kWarp * kWarps;
constexpr int kPackRows = 2;
constexpr int kColumnRows = 4;

// Each thread's patch is kLanes samples wide and kRows samples high.
template <int kLanes, int kRows>
struct Patches : Tiling<kWarp * kLanes, kWarps * kRows> {
  __device__ static int2 own_corner(Grid grid) {
    const int2 tile = Patches::corner(grid);
    return make_int2(tile.x + threadIdx.x % kWarp * kLanes, tile.y + threadIdx.x / kWarp * kRows);
  }
};

template <class T>
constexpr int kPackLanes = kPackBytes / sizeof(T);
template <class T>
using PackPatches = Patches<kPackLanes<T>, kPackRows>;
using ColumnPatches = Patches<1, kColumnRows>;

template <class T>
__device__ Pack<T, kPackLanes<T>> load_pack(const T* from) {
  return copy_bits<Pack<T, kPackLanes<T>>>(__ldg(reinterpret_cast<const uint4*>(from)));
}

// Uses selects, because indexing an array at run time would spill it to local memory.
template <class T>
struct NeighboursInRegisters {
  T above_left, above, above_right, left, right, below_left, below, below_right;

  __device__ Neighbours<T> operator()(Heading heading) const {
    const bool is_falling = heading.leftward == heading.upward;
    const T upper = is_falling ? above_left : above_right;
    const T lower = is_falling ? below_right : below_left;
    const T earlier = heading.horizontal ? left : above;
    const T later = heading.horizontal ? right : below;
    const bool is_back = heading.horizontal ? heading.leftward : heading.upward;
    return {is_back ? earlier : later, heading.upward ? upper : lower, is_back ? later : earlier,
            heading.upward ? lower : upper};
  }
};

// The fast path. It needs a step of 1, and rows that consist of whole, aligned 16-byte packs.
template <class T, class Sink>
__global__ void __launch_bounds__(kThreads)
    decide_packs(Planes<T> planes, EdgeTest<T> test, Sink sink) {
  constexpr int kLanes = kPackLanes<T>;
  const Grid grid = planes.grid;
  const int2 corner = PackPatches<T>::own_corner(grid);
  if (corner.x >= grid.width || corner.y >= grid.height) return;

  // Load the patch's magnitudes with a one-sample halo. Outside the grid the halo is clamped, which
  // is safe because only border samples would use it.
  T m[kPackRows + 2][kLanes + 2];
#pragma unroll
  for (int row = 0; row < kPackRows + 2; ++row) {
    const int y = min(max(corner.y + row - 1, 0), grid.height - 1);
    const T* from = planes.magnitude + grid.index_of(corner.x, y);
    const auto pack = load_pack(from);
    m[row][0] = __ldg(from - (corner.x > 0));
    m[row][kLanes + 1] = __ldg(from + kLanes - (corner.x + kLanes == grid.width));
#pragma unroll
    for (int i = 0; i < kLanes; ++i) m[row][i + 1] = pack.lane[i];
  }

  // Load the gradient everywhere: waiting to see where it is needed costs more than it saves.
  Pack<T, kLanes> ix[kPackRows] = {};
  Pack<T, kLanes> iy[kPackRows] = {};
#pragma unroll
  for (int row = 0; row < kPackRows; ++row) {
    if (corner.y + row >= grid.height) continue;
    ix[row] = load_pack(planes.ix + grid.index_of(corner.x, corner.y + row));
    iy[row] = load_pack(planes.iy + grid.index_of(corner.x, corner.y + row));
  }

  // Decide, and write a pack at a time.
#pragma unroll
  for (int row = 0; row < kPackRows; ++row) {
    const int y = corner.y + row;
    Edge<T> edges[kLanes];
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      const NeighboursInRegisters<T> around{m[row][i],         m[row][i + 1],     m[row][i + 2],
                                            m[row + 1][i],     m[row + 1][i + 2], m[row + 2][i],
                                            m[row + 2][i + 1], m[row + 2][i + 2]};
      const T magnitude = m[row + 1][i + 1];
      edges[i] =
          test.admits(grid, corner.x + i, y, magnitude)
              ? test.decide(corner.x + i, y, ix[row].lane[i], iy[row].lane[i], magnitude, around)
              : no_edge<T>();
    }
    if (y < grid.height) sink.put(grid.index_of(corner.x, y), edges);
  }
}

// The general path, for any step, width and alignment. It relies on the caches for neighbours.
template <class T, class Sink>
__global__ void __launch_bounds__(kThreads)
    decide_columns(Planes<T> planes, EdgeTest<T> test, Sink sink) {
  const Grid grid = planes.grid;
  const int2 corner = ColumnPatches::own_corner(grid);
  if (corner.x >= grid.width || corner.y >= grid.height) return;
  const auto index_in = [&](int row) { return grid.index_of(corner.x, corner.y + row); };

  T m[kColumnRows] = {};
  T ix[kColumnRows] = {};
  T iy[kColumnRows] = {};
#pragma unroll
  for (int row = 0; row < kColumnRows; ++row) {
    if (corner.y + row >= grid.height) continue;
    m[row] = __ldg(planes.magnitude + index_in(row));
    ix[row] = __ldg(planes.ix + index_in(row));
    iy[row] = __ldg(planes.iy + index_in(row));
  }

#pragma unroll
  for (int row = 0; row < kColumnRows; ++row) {
    const int y = corner.y + row;
    Edge<T> edge[1] = {no_edge<T>()};
    if (test.admits(grid, corner.x, y, m[row])) {
      edge[0] = test.decide(corner.x, y, ix[row], iy[row], m[row],
                            test.neighbours_in(planes, index_in(row)));
    }
    if (y < grid.height) sink.put(index_in(row), edge);
  }
}

struct Tuned {
  template <class T, class Sink>
  static void launch(const EdgeCall<T>& call, Sink sink) {
    const Planes<T>& planes = call.planes;
    const bool has_packs = planes.grid.width % kPackLanes<T> == 0 && sink.takes_packs() &&
                           is_pack_aligned(planes.ix) && is_pack_aligned(planes.iy) &&
                           is_pack_aligned(planes.magnitude);
    if (has_packs && call.test.step == 1) {
      cuda::launch(decide_packs<T, Sink>, PackPatches<T>::blocks(planes.grid), kThreads,
                   call.stream, planes, call.test, sink);
    } else {
      cuda::launch(decide_columns<T, Sink>, ColumnPatches::blocks(planes.grid), kThreads,
                   call.stream, planes, call.test, sink);
    }
  }
};

}  // namespace
}  // namespace nms::edges

namespace nms {
EdgeMethod edge_cuda_tuned() { return make_edge_method<edges::OnGpu<edges::Tuned>::Steps>(); }
}  // namespace nms
