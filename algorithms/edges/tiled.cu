// edge-tiled: the classic kernel. A block loads an 8x8 tile of the three planes into shared
// memory, the magnitudes with a halo, and each thread decides one sample.
// Cost: 32-byte rows of float32, and 100 magnitudes loaded for 64 samples.
#include "algorithms/edges/gpu_steps.cuh"

namespace nms::edges {
namespace {

constexpr int kTile = 8;
constexpr int kThreads = kTile * kTile;
using Tiles = Tiling<kTile, kTile>;

// Maps a row or column of shared memory to its offset from the tile's corner. The halo is `step`
// wide, up to one tile. For a larger step, the halo holds the tiles that lie `step` away.
__device__ int offset_of(int place, int halo, int step) {
  if (place < halo) return place - step;
  return place < halo + kTile ? place - halo : place - 2 * halo + step;
}

template <class T, class Sink>
__global__ void __launch_bounds__(kThreads)
    decide_tiles(Planes<T> planes, EdgeTest<T> test, Sink sink) {
  __shared__ T ix[kThreads];
  __shared__ T iy[kThreads];
  __shared__ T magnitudes[3 * kTile * 3 * kTile];
  const Grid grid = planes.grid;
  const int2 corner = Tiles::corner(grid);
  const int column = threadIdx.x % kTile;
  const int row = threadIdx.x / kTile;
  const int x = corner.x + column;
  const int y = corner.y + row;
  const bool is_on_grid = x < grid.width && y < grid.height;

  // Load. Threads off the grid help too, and all reach the barrier.
  ix[threadIdx.x] = is_on_grid ? planes.ix[grid.index_of(x, y)] : 0;
  iy[threadIdx.x] = is_on_grid ? planes.iy[grid.index_of(x, y)] : 0;
  const int step = min(test.step, kLongestGridSide);  // A larger step is all border anyway.
  const int halo = min(step, kTile);
  const int side = kTile + 2 * halo;
  for (int i = threadIdx.x; i < side * side; i += kThreads) {
    const int from_x = corner.x + offset_of(i % side, halo, step);
    const int from_y = corner.y + offset_of(i / side, halo, step);
    const bool exists = from_x >= 0 && from_x < grid.width && from_y >= 0 && from_y < grid.height;
    magnitudes[i] = exists ? planes.magnitude[grid.index_of(from_x, from_y)] : 0;
  }
  __syncthreads();

  // Decide, and write even where there is no edge.
  if (!is_on_grid) return;
  const T* centre = &magnitudes[(row + halo) * side + column + halo];
  Edge<T> edge[1] = {no_edge<T>()};
  if (test.admits(grid, x, y, *centre)) {
    edge[0] = test.decide(x, y, ix[threadIdx.x], iy[threadIdx.x], *centre,
                          NeighboursInMemory<T, int>{centre, halo, halo * side});
  }
  sink.put(grid.index_of(x, y), edge);
}

struct Tiled {
  template <class T, class Sink>
  static void launch(const EdgeCall<T>& call, Sink sink) {
    cuda::launch(decide_tiles<T, Sink>, Tiles::blocks(call.planes.grid), kThreads, call.stream,
                 call.planes, call.test, sink);
  }
};

}  // namespace
}  // namespace nms::edges

namespace nms {
EdgeMethod edge_tiled() { return make_edge_method<edges::OnGpu<edges::Tiled>::Steps>(); }
}  // namespace nms
