// edge-cpu-tuned: tests a SIMD vector of samples at a time, and exits early once every lane fails.
// Cost: one pass over the magnitudes. The gradient is read only where they pass the threshold.
#include <algorithm>
#include <array>
#include <bit>

#include "algorithms/cpu/tuned/dispatch.hpp"
#include "algorithms/cpu/tuned/targets.hpp"
#include "algorithms/edges/algorithm.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/edges/cpu_tuned.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/edges/edge_test-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::edges::HWY_NAMESPACE {
namespace {

constexpr std::size_t kMaxLanes = 16;

template <class T>
struct MapWriter {
  EdgeMaps<T> maps;
  std::int64_t written = 0;

  // Fills the gap up to `index` with "no edge". This is how the border gets written.
  void skip_to(std::int64_t index) {
    std::fill(maps.x + written, maps.x + index, no_edge<T>().x);
    std::fill(maps.y + written, maps.y + index, no_edge<T>().y);
    written = index;
  }

  template <class D>
  HWY_INLINE void put(D d, const EdgeLanes<D>& edges, std::int64_t index, int /*repeated*/) {
    const auto none = hn::Set(d, no_edge<T>().x);
    hn::StoreU(hn::IfThenElse(edges.found, edges.x, none), d, maps.x + index);
    hn::StoreU(hn::IfThenElse(edges.found, edges.y, none), d, maps.y + index);
    written = index + hn::Lanes(d);
  }
};

template <class T>
struct ListWriter {
  EdgeList<T> list;
  std::int64_t count = 0;

  void skip_to(std::int64_t /*index*/) {}

  template <class D>
  HWY_INLINE void put(D d, const EdgeLanes<D>& edges, std::int64_t /*index*/, int repeated) {
    if (hn::AllFalse(d, edges.found)) return;
    std::array<std::array<T, kMaxLanes>, 3> fields;
    hn::StoreU(edges.x, d, fields[0].data());
    hn::StoreU(edges.y, d, fields[1].data());
    hn::StoreU(edges.strength, d, fields[2].data());
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, edges.found, reinterpret_cast<std::uint8_t*>(&bits));
    for (bits = bits >> repeated << repeated; bits != 0; bits &= bits - 1, ++count) {
      const int lane = std::countr_zero(bits);
      if (count < list.capacity)
        list.edges[count] = {fields[0][lane], fields[1][lane], fields[2][lane]};
    }
  }
};

// Each row's interior must be at least one vector wide. Its last vector overlaps the previous one.
template <class D, class T, class Writer>
Writer scan_rows(D d, const Planes<T> planes, const EdgeTest<T> test, Writer writer) {
  const auto lanes = static_cast<std::int32_t>(hn::Lanes(d));
  const std::int32_t end = planes.grid.width - test.border;
  for (std::int32_t y = test.border; y < planes.grid.height - test.border; ++y) {
    writer.skip_to(planes.grid.index_of(test.border, y));
    for (std::int32_t next = test.border; next < end; next += lanes) {
      const std::int32_t x = std::min(next, end - lanes);
      writer.put(d, decide_lanes(d, test, planes, x, y), planes.grid.index_of(x, y), next - x);
    }
  }
  return writer;
}

template <class T, class Writer>
Writer scan(const EdgeCall<T>& call, Writer writer) {
  const hn::CappedTag<T, kMaxLanes> wide;
  const std::int64_t inside = call.planes.grid.width - std::int64_t{2} * call.test.border;
  if (inside <= 0) return writer;
  return inside >= static_cast<std::int64_t>(hn::Lanes(wide))
             ? scan_rows(wide, call.planes, call.test, writer)
             : scan_rows(hn::CappedTag<T, 1>(), call.planes, call.test, writer);
}

template <class T>
void write_maps(const EdgeCall<T>& call, EdgeMaps<T> maps) {
  scan(call, MapWriter<T>{maps}).skip_to(call.planes.grid.samples());
}

template <class T>
void write_list(const EdgeCall<T>& call, EdgeList<T> list) {
  *list.count = scan(call, ListWriter<T>{list}).count;
}

}  // namespace

NMS_INSTANTIATE(write_maps, float, double);
NMS_INSTANTIATE(write_list, float, double);

}  // namespace nms::edges::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::edges {

NMS_EXPORT(write_maps);
NMS_EXPORT(write_list);

template <class T>
struct CpuTuned {
  static void fill_maps(const EdgeCall<T>& call, EdgeMaps<T> maps) {
    NMS_DISPATCH(write_maps, T)(call, maps);
  }

  static void fill_list(const EdgeCall<T>& call, EdgeList<T> list) {
    NMS_DISPATCH(write_list, T)(call, list);
  }

  static WorkspaceSize list_workspace_size(Grid /*grid*/) { return {}; }
};

}  // namespace nms::edges

namespace nms {
EdgeMethod edge_cpu_tuned() { return make_edge_method<edges::CpuTuned>(); }
}  // namespace nms
#endif
