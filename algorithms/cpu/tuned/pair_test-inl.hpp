// SIMD versions of the IoU threshold test, PairTest::exceeded_by. Compiled once per SIMD target.
#if defined(NMS_CPU_PAIR_TEST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NMS_CPU_PAIR_TEST_INL
#undef NMS_CPU_PAIR_TEST_INL
#else
#define NMS_CPU_PAIR_TEST_INL
#endif

#include <span>

#include "algorithms/cpu/tuned/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {

// The width and height of the intersections of `a` with a vector of boxes; negative if disjoint.
// Instruction sets differ on Min and Max of NaN, but the coordinates are finite.
template <class D, class Pair, class T, std::size_t kSize>
HWY_INLINE auto shared_width(D d, const Pair& pair, const Box<T>& a, const Columns<T, kSize>& b,
                             std::size_t i) {
  return sides(pair, hn::Max(hn::Set(d, a.x1), hn::Load(d, &b.x1[i])),
               hn::Min(hn::Set(d, a.x2), hn::Load(d, &b.x2[i])));
}

template <class D, class Pair, class T, std::size_t kSize>
HWY_INLINE auto shared_height(D d, const Pair& pair, const Box<T>& a, const Columns<T, kSize>& b,
                              std::size_t i) {
  return sides(pair, hn::Max(hn::Set(d, a.y1), hn::Load(d, &b.y1[i])),
               hn::Min(hn::Set(d, a.y2), hn::Load(d, &b.y2[i])));
}

template <class D, class Pair, class T, std::size_t kSize>
HWY_INLINE auto shared_area(D d, const Pair& pair, const Box<T>& a, const Columns<T, kSize>& b,
                            std::size_t i) {
  return hn::Mul(hn::Max(shared_width(d, pair, a, b, i), hn::Zero(d)),
                 hn::Max(shared_height(d, pair, a, b, i), hn::Zero(d)));
}

// The operations are those of Areas::iou(), so the bits are too. `area` is that of `a`.
template <class D, class Pair, class T, std::size_t kSize>
HWY_INLINE auto ious(D d, const Pair& pair, const Box<T>& a, T area, const BoxColumns<T, kSize>& b,
                     std::size_t i) {
  const auto intersection = shared_area(d, pair, a, b, i);
  const auto areas = hn::Add(hn::Set(d, area), hn::Load(d, &b.area[i]));
  return hn::Div(intersection, hn::Sub(areas, intersection));
}

// Tests `a` against kCount boxes from b[first], and returns one bit per box. The plain test repeats
// the scalar operations exactly. Other conventions use cheap bounds first, and run the scalar test
// only on the few pairs that the bounds leave open.
template <std::size_t kCount, class T, bool kPlain, std::size_t kSize>
HWY_INLINE std::uint32_t conflicts(const ScreenedTest<T, kPlain>& test, const Box<T>& a, T area,
                                   const BoxColumns<T, kSize>& b, std::size_t first) {
  if constexpr (kPlain) {
    return bits_where<T, kCount>([&](auto d, std::size_t lane) HWY_ATTR {
      return hn::Gt(ious(d, test.pair(), a, area, b, first + lane),
                    hn::Set(d, test.pair().threshold));
    });
  }
  const auto where = [&](const auto& holds) HWY_ATTR -> std::uint32_t {
    return bits_where<T, kCount>([&](auto d, std::size_t lane) HWY_ATTR {
      const std::size_t i = first + lane;
      return holds(d, shared_area(d, test.pair(), a, b, i),
                   hn::Add(hn::Set(d, area), hn::Load(d, &b.area[i])));
    });
  };
  std::uint32_t found = where([&](auto d, auto intersection, auto areas) HWY_ATTR {
    return hn::And(hn::Gt(intersection, hn::Zero(d)),
                   hn::Ge(intersection, hn::Mul(areas, hn::Set(d, test.least_share()))));
  });
  const std::uint32_t certain = where([&](auto d, auto intersection, auto areas) HWY_ATTR {
    return hn::Gt(intersection, hn::Mul(areas, hn::Set(d, test.ample_share())));
  });
  for (std::uint32_t doubtful = found & ~certain; doubtful != 0; doubtful &= doubtful - 1) {
    const int lane = std::countr_zero(doubtful);
    if (!test.exceeded_by(a, b[first + lane])) found ^= 1U << lane;
  }
  return found;
}

// Tests a pack against many boxes without dividing. For intersection I and areas A and B, IoU > t
// means I - sA > sB, where s = t / (1 + t). So only the largest excess I - sA matters. If a box is
// within the rounding margin (see docs/algorithms.md), its pack falls back to the exact test.
template <class T, bool kPlain>
class ManyPairTest {
 public:
  struct Suppressor {
    Box<T> box;
    T share;
  };

  explicit ManyPairTest(const ScreenedTest<T, kPlain>& test)
      : test_(test),
        share_(test.pair().threshold / (1 + test.pair().threshold)),
        bounded_(test.pair().threshold >= Scalar<T>::kEpsilon) {}

  // Checks for values that could overflow. Call it on each pack before using any of its boxes.
  template <std::size_t kSize>
  HWY_INLINE void inspect(const BoxColumns<T, kSize>& boxes, std::size_t first) {
    bounded_ &=
        bits_where<T, kPack>([&](auto d, std::size_t lane) HWY_ATTR {
          const auto is_modest = [&](const auto& column) HWY_ATTR {
            return hn::Le(hn::Abs(hn::Load(d, &column[first + lane])),
                          hn::Set(d, Scalar<T>::kLargest / 4));
          };
          return hn::And(is_modest(boxes.area), hn::And(is_modest(boxes.y1), is_modest(boxes.y2)));
        }) == kWholePack;
  }

  Suppressor suppressor(const Box<T>& box, T area) const {
    return {box, greater(area, T{0}) * share_};
  }

  // Returns the `lanes` of the pack at boxes[first] that conflict with any suppressor.
  template <std::size_t kSize>
  HWY_INLINE std::uint32_t suppressed(std::span<const Suppressor> suppressors,
                                      const BoxColumns<T, kSize>& boxes, std::size_t first,
                                      std::uint32_t lanes) const {
    if (bounded_) {
      alignas(64) std::array<T, kPack> excess;
      find_excess(suppressors, boxes, first, excess.data());
      const auto exceeds = [&](T margins) HWY_ATTR {
        return lanes & bits_where<T, kPack>([&](auto d, std::size_t lane) HWY_ATTR {
                 const auto area = hn::Max(hn::Load(d, &boxes.area[first + lane]), hn::Zero(d));
                 return hn::Gt(hn::Load(d, &excess[lane]),
                               hn::Add(hn::Mul(area, hn::Set(d, share_ + margins * kMargin)),
                                       hn::Set(d, margins * Scalar<T>::kSmallestNormal)));
               });
      };
      if (const std::uint32_t surely = exceeds(1); surely == exceeds(-1)) return surely;
    }
    std::uint32_t found = 0;
    for (const Suppressor& one : suppressors)
      found |= conflicts<kPack>(test_, one.box, test_.pair().area(one.box), boxes, first);
    return found & lanes;
  }

 private:
  static constexpr T kMargin = 32 * Scalar<T>::kEpsilon;

  // The height needs no clamp: a negative one only lowers the excess of a disjoint pair.
  template <std::size_t kSize>
  HWY_INLINE void find_excess(std::span<const Suppressor> suppressors,
                              const Columns<T, kSize>& boxes, std::size_t first, T* excess) const {
    constexpr hn::CappedTag<T, kPack> d;
    constexpr std::size_t kVectors = kPack / hn::MaxLanes(d);
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array is not compiled for this target.
    hn::Vec<decltype(d)> most[kVectors];
    for (auto& each : most) each = hn::Set(d, -Scalar<T>::kLargest);
    for (const Suppressor& one : suppressors) {
#pragma GCC unroll 8
      for (std::size_t v = 0; v < kVectors; ++v) {
        const std::size_t i = first + v * hn::MaxLanes(d);
        const auto intersection =
            hn::Mul(hn::Max(shared_width(d, test_.pair(), one.box, boxes, i), hn::Zero(d)),
                    shared_height(d, test_.pair(), one.box, boxes, i));
        most[v] = hn::Max(most[v], hn::Sub(intersection, hn::Set(d, one.share)));
      }
    }
    for (std::size_t v = 0; v < kVectors; ++v) hn::Store(most[v], d, excess + v * hn::MaxLanes(d));
  }

  ScreenedTest<T, kPlain> test_;
  T share_;
  bool bounded_;  // Whether the margin holds: nothing overflows, and no IoU near t underflows.
};

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
