// SIMD helpers for columns of boxes. Compiled once per SIMD target.
#if defined(NMS_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NMS_CPU_LANES_INL
#undef NMS_CPU_LANES_INL
#else
#define NMS_CPU_LANES_INL
#endif

#include <hwy/highway.h>

#include <bit>

#include "algorithms/cpu/tuned/columns.hpp"
#include "algorithms/spatial_grid.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Runs test(d, first) over kCount items, a vector at a time. Returns one mask bit per item.
template <class T, std::size_t kCount, class Test>
HWY_INLINE std::uint64_t bits_where(const Test& test) {
  constexpr hn::CappedTag<T, kCount> d;
  std::uint64_t bits = 0;
  for (std::size_t first = 0; first < kCount; first += hn::MaxLanes(d)) {
    std::uint64_t part = 0;
    hn::StoreMaskBits(d, test(d, first), reinterpret_cast<std::uint8_t*>(&part));
    bits |= part << first;
  }
  return bits;
}

// PairTest::side, for vectors.
template <class T, bool kPlain, class Vector>
HWY_INLINE Vector sides(const PairTest<T, kPlain>& pair, Vector low, Vector high) {
  if constexpr (kPlain) return hn::Sub(high, low);
  return hn::Add(hn::Sub(high, low), hn::Set(hn::DFromV<Vector>(), pair.pad));
}

// Stores a vector of boxes and their areas, from index `i` on.
template <class T, bool kPlain, class Vector, std::size_t kSize>
HWY_INLINE void store_boxes(PairTest<T, kPlain> pair, Vector x1, Vector y1, Vector x2, Vector y2,
                            BoxColumns<T, kSize>& to, std::size_t i) {
  constexpr hn::DFromV<Vector> d;
  hn::Store(x1, d, &to.x1[i]);
  hn::Store(y1, d, &to.y1[i]);
  hn::Store(x2, d, &to.x2[i]);
  hn::Store(y2, d, &to.y2[i]);
  hn::Store(hn::Mul(sides(pair, x1, x2), sides(pair, y1, y2)), d, &to.area[i]);
}

// Fills a pack of columns from boxes[0] to boxes[kPack - 1].
template <class T, bool kPlain, std::size_t kSize>
HWY_INLINE void fill_pack(PairTest<T, kPlain> pair, const Box<T>* boxes, BoxColumns<T, kSize>& to,
                          std::size_t first) {
  constexpr hn::CappedTag<T, kPack> d;
  for (std::size_t lane = 0; lane < kPack; lane += hn::MaxLanes(d)) {
    hn::Vec<decltype(d)> x1;
    hn::Vec<decltype(d)> y1;
    hn::Vec<decltype(d)> x2;
    hn::Vec<decltype(d)> y2;
    hn::LoadInterleaved4(d, reinterpret_cast<const T*>(boxes + lane), x1, y1, x2, y2);
    store_boxes(pair, x1, y1, x2, y2, to, first + lane);
  }
}

// Computes the cores of a pack. An inert box, which can conflict with nothing, gets kNowhere.
template <class T, bool kPlain, std::size_t kSize>
HWY_INLINE void fill_cores(PairTest<T, kPlain> pair, const SpatialGrid<T, kPlain> grid,
                           const Columns<T, kSize>& HWY_RESTRICT boxes,
                           Columns<T, kSize>& HWY_RESTRICT cores, std::size_t first) {
  constexpr T kFar = Scalar<T>::kLargest;
#pragma GCC unroll 1  // Unrolled, it would not be vectorised.
  for (std::size_t lane = 0; lane < kPack; ++lane) {
    const std::size_t i = first + lane;
    const Box<T> box = boxes[i];
    const Box<T> core = grid.core_of(box);
    const bool inert = pair.is_inert(box);
    cores.set(i, inert ? kFar : core.x1, inert ? kFar : core.y1, inert ? -kFar : core.x2,
              inert ? -kFar : core.y2);
  }
}

// The bounding box of the first `count` entries. It may also cover the rest of their last pack.
template <class T, std::size_t kSize>
HWY_INLINE Box<T> bounding_box_of(const Columns<T, kSize>& bounds, std::size_t count) {
  constexpr hn::CappedTag<T, kPack> d;
  auto x1 = hn::Set(d, kNowhere<T>.x1);
  auto y1 = x1;
  auto x2 = hn::Set(d, kNowhere<T>.x2);
  auto y2 = x2;
  for (std::size_t i = 0; i < count; i += hn::MaxLanes(d)) {
    x1 = hn::Min(x1, hn::Load(d, &bounds.x1[i]));
    y1 = hn::Min(y1, hn::Load(d, &bounds.y1[i]));
    x2 = hn::Max(x2, hn::Load(d, &bounds.x2[i]));
    y2 = hn::Max(y2, hn::Load(d, &bounds.y2[i]));
  }
  return {hn::GetLane(hn::MinOfLanes(d, x1)), hn::GetLane(hn::MinOfLanes(d, y1)),
          hn::GetLane(hn::MaxOfLanes(d, x2)), hn::GetLane(hn::MaxOfLanes(d, y2))};
}

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
