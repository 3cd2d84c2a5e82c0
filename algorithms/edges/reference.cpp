// edge-reference: tests one sample at a time. The other edge methods are checked against it.
#include "algorithms/edges/algorithm.hpp"

namespace nms {
namespace {

template <class T>
struct EdgeReference {
  static void fill_maps(const EdgeCall<T>& call, EdgeMaps<T> maps) {
    const Grid grid = call.planes.grid;
    for (std::int32_t y = 0; y < grid.height; ++y) {
      for (std::int32_t x = 0; x < grid.width; ++x) {
        const Edge<T> edge = call.test.edge_at(call.planes, x, y);
        maps.x[grid.index_of(x, y)] = edge.x;
        maps.y[grid.index_of(x, y)] = edge.y;
      }
    }
  }

  static void fill_list(const EdgeCall<T>& call, EdgeList<T> list) {
    std::int64_t count = 0;
    for (std::int32_t y = 0; y < call.planes.grid.height; ++y) {
      for (std::int32_t x = 0; x < call.planes.grid.width; ++x) {
        const Edge<T> edge = call.test.edge_at(call.planes, x, y);
        if (!is_edge(edge)) continue;
        if (count < list.capacity) list.edges[count] = edge;
        ++count;
      }
    }
    *list.count = count;
  }

  static WorkspaceSize list_workspace_size(Grid /*grid*/) { return {}; }
};

}  // namespace

EdgeMethod edge_reference() { return make_edge_method<EdgeReference>(); }

}  // namespace nms
