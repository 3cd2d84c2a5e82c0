// The vector form of the pair test, and other steps on columns. Compiled for each target.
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

static_assert(std::endian::native == std::endian::little, "bytes of bits are read as words");

// Bit i tells whether test(d, first) set its lane for item i, of kCount items of type T.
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

// PairTest::exceeded_by, step for step, of a[one] with kCount boxes from b[first]. Coordinates
// are finite, so Min and Max meet no NaN, on which instruction sets differ.
template <std::size_t kCount, class T, std::size_t kSize>
HWY_INLINE std::uint32_t conflicts(PairTest<T> pair, const BoxColumns<T, kSize>& a, std::size_t one,
                                   const BoxColumns<T, kSize>& b, std::size_t first) {
  return bits_where<T, kCount>([&](auto d, std::size_t lane) HWY_ATTR {
    const std::size_t i = first + lane;
    const auto left = hn::Max(hn::Set(d, a.x1[one]), hn::Load(d, &b.x1[i]));
    const auto top = hn::Max(hn::Set(d, a.y1[one]), hn::Load(d, &b.y1[i]));
    const auto right = hn::Min(hn::Set(d, a.x2[one]), hn::Load(d, &b.x2[i]));
    const auto bottom = hn::Min(hn::Set(d, a.y2[one]), hn::Load(d, &b.y2[i]));
    const auto intersection = hn::Mul(hn::Max(hn::Sub(right, left), hn::Zero(d)),
                                      hn::Max(hn::Sub(bottom, top), hn::Zero(d)));
    const auto areas = hn::Add(hn::Set(d, a.area[one]), hn::Load(d, &b.area[i]));
    return hn::Gt(hn::Div(intersection, hn::Sub(areas, intersection)), hn::Set(d, pair.threshold));
  });
}

// Fills a pack of columns from boxes[0] to boxes[kPack - 1].
template <class T, std::size_t kSize>
HWY_INLINE void fill_pack(const Box<T>* boxes, BoxColumns<T, kSize>& to, std::size_t first) {
  constexpr hn::CappedTag<T, kPack> d;
  for (std::size_t lane = 0; lane < kPack; lane += hn::MaxLanes(d)) {
    hn::Vec<decltype(d)> x1;
    hn::Vec<decltype(d)> y1;
    hn::Vec<decltype(d)> x2;
    hn::Vec<decltype(d)> y2;
    hn::LoadInterleaved4(d, reinterpret_cast<const T*>(boxes + lane), x1, y1, x2, y2);
    const std::size_t i = first + lane;
    hn::Store(x1, d, &to.x1[i]);
    hn::Store(y1, d, &to.y1[i]);
    hn::Store(x2, d, &to.x2[i]);
    hn::Store(y2, d, &to.y2[i]);
    hn::Store(hn::Mul(hn::Sub(x2, x1), hn::Sub(y2, y1)), d, &to.area[i]);
  }
}

// The cores of a pack of boxes, drawn back to finite positions. An inert box's is kNowhere.
template <class T, std::size_t kSize>
HWY_INLINE void fill_cores(PairTest<T> pair, const SpatialGrid<T> grid,
                           const Columns<T, kSize>& HWY_RESTRICT boxes,
                           Columns<T, kSize>& HWY_RESTRICT cores, std::size_t first) {
  constexpr T kFar = Scalar<T>::kLargest;
#pragma GCC unroll 1  // Unrolled, it would not be vectorised.
  for (std::size_t lane = 0; lane < kPack; ++lane) {
    const std::size_t i = first + lane;
    const Box<T> box = boxes[i];
    const Box<T> core = grid.core_of(box);
    const bool inert = pair.is_inert(box);
    cores.set(i, inert ? kFar : greater(core.x1, -kFar), inert ? kFar : greater(core.y1, -kFar),
              inert ? -kFar : lesser(core.x2, kFar), inert ? -kFar : lesser(core.y2, kFar));
  }
}

// The hull of the first `count` bounds, and of the rest of their last pack.
template <class T, std::size_t kSize>
HWY_INLINE Box<T> hull_of(const Columns<T, kSize>& bounds, std::size_t count) {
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
