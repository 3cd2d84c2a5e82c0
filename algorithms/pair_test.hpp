// The one definition of "these two boxes overlap too much", for CPU and GPU code.
#pragma once

#include "algorithms/box.hpp"
#include "algorithms/scalar.hpp"

namespace nms {

template <class T>
NMS_HOST_DEVICE inline T area(const Box<T>& box) {
  return rounded_product(box.x2 - box.x1, box.y2 - box.y1);
}

// A pair's intersection I, its union U, and the smaller of its own two areas.
template <class T>
struct Areas {
  T intersection;
  T union_area;
  T smaller_area;

  NMS_HOST_DEVICE T iou() const { return intersection / union_area; }
};

// side(low, high) gives the length between two coordinates.
template <class T, class Side>
NMS_HOST_DEVICE inline auto areas_of(const Box<T>& a, const Box<T>& b, Side side) {
  using Length = decltype(side(a.x1, a.x2));
  const Length width = greater(side(greater(a.x1, b.x1), lesser(a.x2, b.x2)), Length{0});
  const Length height = greater(side(greater(a.y1, b.y1), lesser(a.y2, b.y2)), Length{0});
  const Length intersection = rounded_product(width, height);
  const Length area_a = rounded_product(side(a.x1, a.x2), side(a.y1, a.y2));
  const Length area_b = rounded_product(side(b.x1, b.x2), side(b.y1, b.y2));
  return Areas<Length>{intersection, (area_a + area_b) - intersection, lesser(area_a, area_b)};
}

template <class T>
NMS_HOST_DEVICE inline T iou(const Box<T>& a, const Box<T>& b) {
  return areas_of(a, b, [](T low, T high) { return high - low; }).iou();
}

// With a quotient, >= needs no formula of its own: it is > with the next lower threshold.
enum class Formula {
  quotient,          // I / U > threshold
  product,           // I > 0 and I > threshold U
  product_or_equal,  // I > 0 and I >= threshold U
  wide_quotient,     // I / U > wide_threshold, in float64 whatever the boxes are
};

// With kPlain it is the contract's test whatever the other members say, and pays nothing for them.
template <class T, bool kPlain = false>
struct PairTest {
  T threshold;
  T pad = 0;  // Added to each side: 0 or 1.
  Formula formula = Formula::quotient;
  double wide_threshold = 0;  // `threshold` is this, rounded down.

  bool is_plain() const { return pad == 0 && formula == Formula::quotient; }

  template <bool kOther>
  NMS_HOST_DEVICE PairTest<T, kOther> as() const {
    return {threshold, pad, formula, wide_threshold};
  }

  NMS_HOST_DEVICE T side(T low, T high) const { return kPlain ? high - low : (high - low) + pad; }

  NMS_HOST_DEVICE T area(const Box<T>& box) const {
    return rounded_product(side(box.x1, box.x2), side(box.y1, box.y2));
  }

  // Its sides are 0, so it intersects nothing.
  NMS_HOST_DEVICE Box<T> empty_box() const { return {kPlain ? 0 : pad, kPlain ? 0 : pad, 0, 0}; }

  // With >= 0, boxes that lie apart conflict too, and no search by place is valid.
  NMS_HOST_DEVICE bool needs_intersection() const { return threshold >= 0; }

  // No IoU rounds above 1.
  NMS_HOST_DEVICE bool can_be_met() const {
    return threshold < 1 || (!kPlain && formula == Formula::product_or_equal);
  }

  NMS_HOST_DEVICE Areas<T> areas(const Box<T>& a, const Box<T>& b) const {
    return areas_of(a, b, [this](T low, T high) { return side(low, high); });
  }

  NMS_HOST_DEVICE Areas<double> wide_areas(const Box<T>& a, const Box<T>& b) const {
    return areas_of(a, b, [this](T low, T high) -> double {
      return pad != 0 ? side(low, high) : static_cast<double>(high) - low;
    });
  }

  // The definition. The plain one has no branch, so that loops over it vectorise. NaN compares
  // false.
  NMS_HOST_DEVICE bool exceeded_by(const Box<T>& a, const Box<T>& b) const {
    if (!kPlain && formula == Formula::wide_quotient)
      return wide_areas(a, b).iou() > wide_threshold;
    const Areas<T> own = areas(a, b);
    if (kPlain || formula == Formula::quotient) return own.iou() > threshold;
    const T bar = rounded_product(threshold, own.union_area);
    return own.intersection > 0 &&
           (formula == Formula::product ? own.intersection > bar : own.intersection >= bar);
  }

  // False only where the intersection is empty, and must not be.
  NMS_HOST_DEVICE bool may_conflict(const Box<T>& a, const Box<T>& b) const {
    if constexpr (kPlain) {
      return (a.x1 < b.x2) & (b.x1 < a.x2) & (a.y1 < b.y2) & (b.y1 < a.y2);
    } else {
      return ((a.x1 - b.x2 < pad) & (b.x1 - a.x2 < pad) & (a.y1 - b.y2 < pad) &
              (b.y1 - a.y2 < pad)) |
             !needs_intersection();
    }
  }

  // Decides as exceeded_by does, without dividing for boxes that lie apart.
  NMS_HOST_DEVICE bool conflict(const Box<T>& a, const Box<T>& b) const {
    return may_conflict(a, b) && exceeded_by(a, b);
  }

  // True for a box that conflicts with nothing, given needs_intersection(). If it is flipped or
  // empty, or its area rounds to 0, the intersection is 0; if its area overflows, the union is
  // infinite or NaN.
  NMS_HOST_DEVICE bool is_inert(const Box<T>& box) const {
    const T size = area(box);
    return !(side(box.x1, box.x2) > 0 && size > 0 && size <= Scalar<T>::kLargest && can_be_met());
  }
};

// Calls use(test) with the plain test if that decides the same, and else with this one.
template <class T, class Use>
decltype(auto) with_simplest(const PairTest<T>& pair, Use use) {
  return pair.is_plain() && pair.needs_intersection() ? use(pair.template as<true>()) : use(pair);
}

// Settles nearly every pair without dividing: IoU > t is I > (A + B) t / (1 + t), but for rounding.
// The margin covers that of the union, the formula and the share; rounding the product cannot
// carry it past I.
template <class T, bool kPlain = false>
class ScreenedTest {
 public:
  struct Verdict {
    bool is_possible;
    bool is_certain;  // If possible. Otherwise exceeded_by decides.
  };

  explicit ScreenedTest(const PairTest<T, kPlain>& pair)
      : pair_(pair),
        least_share_(pair.threshold < kMargin ? 0 : share(pair.threshold) * (1 - kMargin)),
        ample_share_(share(greater(pair.threshold, +kMargin)) * (1 + kMargin)) {}

  NMS_HOST_DEVICE const PairTest<T, kPlain>& pair() const { return pair_; }
  T least_share() const { return least_share_; }
  T ample_share() const { return ample_share_; }

  // An inert box must be passed as empty_box().
  NMS_HOST_DEVICE Verdict screen(const Box<T>& a, const Box<T>& b) const {
    return screen(a, b, pair_.area(a) + pair_.area(b));
  }

  // `areas` is the sum of the two.
  NMS_HOST_DEVICE Verdict screen(const Box<T>& a, const Box<T>& b, T areas) const {
    const T width = pair_.side(greater(a.x1, b.x1), lesser(a.x2, b.x2));
    const T height = pair_.side(greater(a.y1, b.y1), lesser(a.y2, b.y2));
    const T intersection = rounded_product(width, height);
    return {static_cast<bool>((width > 0) & (intersection >= least_share_ * areas)),
            intersection > ample_share_ * areas};
  }

  NMS_HOST_DEVICE bool exceeded_by(const Box<T>& a, const Box<T>& b) const {
    return pair_.exceeded_by(a, b);
  }

 private:
  static constexpr T kMargin = (kPlain ? 8 : 16) * Scalar<T>::kEpsilon;

  static T share(T threshold) { return threshold / (1 + threshold); }

  PairTest<T, kPlain> pair_;
  T least_share_;
  T ample_share_;
};

}  // namespace nms
