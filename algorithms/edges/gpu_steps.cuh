// Code shared by the GPU edge methods. Kernels write their results through a sink, so that one
// kernel can produce either the dense maps or the list.
#pragma once

#include <cstdint>

#include "algorithms/arena.hpp"
#include "algorithms/cuda/steps/launch.cuh"
#include "algorithms/edges/algorithm.hpp"

namespace nms::edges {

inline constexpr int kPackBytes = 16;  // The most that a thread moves with one instruction.

template <class Item, int kLanes>
struct alignas(sizeof(Item) * kLanes) Pack {
  Item lane[kLanes];
};

inline bool is_pack_aligned(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) % kPackBytes == 0;
}

// A sink's put() stores kLanes samples at an index that is a multiple of kLanes. Callers may use
// kLanes > 1 only if takes_packs() is true.
template <class T>
struct MapSink {
  EdgeMaps<T> maps;

  bool takes_packs() const { return is_pack_aligned(maps.x) && is_pack_aligned(maps.y); }

  template <int kLanes>
  __device__ void put(std::int64_t index, const Edge<T> (&edges)[kLanes]) const {
    Pack<T, kLanes> x;
    Pack<T, kLanes> y;
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      x.lane[i] = edges[i].x;
      y.lane[i] = edges[i].y;
    }
    store(maps.x + index, x);
    store(maps.y + index, y);
  }

 private:
  // Streaming stores leave the cache to the magnitudes, which the next rows read again.
  template <int kLanes>
  __device__ static void store(T* to, Pack<T, kLanes> pack) {
    if constexpr (kLanes == 1) {
      __stcs(to, pack.lane[0]);
    } else {
      __stcs(reinterpret_cast<uint4*>(to), copy_bits<uint4>(pack));
    }
  }
};

// A byte for each sample: 1 for an edge, or else 0.
struct MarkSink {
  std::uint8_t* marks;

  bool takes_packs() const { return is_pack_aligned(marks); }

  template <class T, int kLanes>
  __device__ void put(std::int64_t index, const Edge<T> (&edges)[kLanes]) const {
    Pack<std::uint8_t, kLanes> pack;
#pragma unroll
    for (int i = 0; i < kLanes; ++i) pack.lane[i] = is_edge(edges[i]);
    *reinterpret_cast<Pack<std::uint8_t, kLanes>*>(marks + index) = pack;
  }
};

// The workspace for list output. Marks are counted and gathered one chunk at a time.
struct MarkedSamples {
  MarkedSamples(Arena& arena, Grid grid);

  // Writes the list. A kernel must already have filled `marks` through a MarkSink.
  template <class T>
  void gather(const EdgeCall<T>& call, EdgeList<T> list) const;

  int chunks;
  std::uint8_t* marks;
  std::int64_t* starts;  // Where each chunk's edges start in the list.
};

// Builds an edge method from Kernels::launch(call, sink), which tests all of a non-empty grid.
template <class Kernels>
struct OnGpu {
  template <class T>
  struct Steps {
    static void fill_maps(const EdgeCall<T>& call, EdgeMaps<T> maps) {
      if (call.planes.grid.samples() > 0) Kernels::launch(call, MapSink<T>{maps});
    }

    static void fill_list(const EdgeCall<T>& call, EdgeList<T> list) {
      if (call.planes.grid.samples() == 0) {
        return cuda::check(cudaMemsetAsync(list.count, 0, sizeof *list.count, call.stream),
                           "clearing the count");
      }
      Arena arena(call.workspace.device);
      const MarkedSamples marked(arena, call.planes.grid);
      Kernels::launch(call, MarkSink{marked.marks});
      marked.gather(call, list);
    }

    static WorkspaceSize list_workspace_size(Grid grid) {
      return {.device = Arena::bytes_for<MarkedSamples>(grid)};
    }
  };
};

// One block per tile. The launch is one-dimensional, because the limit on gridDim.y is too low.
template <int kWidth, int kHeight>
struct Tiling {
  static unsigned blocks(Grid grid) {
    return static_cast<unsigned>(cuda::ceil_div(grid.width, kWidth)) *
           cuda::ceil_div(grid.height, kHeight);
  }

  __device__ static int2 corner(Grid grid) {
    const unsigned across = cuda::ceil_div(grid.width, kWidth);
    return make_int2(blockIdx.x % across * kWidth, blockIdx.x / across * kHeight);
  }
};

}  // namespace nms::edges
