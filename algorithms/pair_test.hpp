// The one definition of "these two boxes overlap too much", for CPU and GPU code.
#pragma once

#include "algorithms/box.hpp"
#include "algorithms/scalar.hpp"

namespace nms {

template <class T>
NMS_HOST_DEVICE inline T area(const Box<T>& box) {
  return rounded_product(box.x2 - box.x1, box.y2 - box.y1);
}

template <class T>
NMS_HOST_DEVICE inline T iou(const Box<T>& a, const Box<T>& b) {
  const T width = greater(lesser(a.x2, b.x2) - greater(a.x1, b.x1), T{0});
  const T height = greater(lesser(a.y2, b.y2) - greater(a.y1, b.y1), T{0});
  const T intersection = rounded_product(width, height);
  return intersection / ((area(a) + area(b)) - intersection);
}

template <class T>
struct PairTest {
  T threshold;

  // The definition. It has no branch, so that loops over it vectorise. NaN compares false.
  NMS_HOST_DEVICE bool exceeded_by(const Box<T>& a, const Box<T>& b) const {
    return iou(a, b) > threshold;
  }

  // False only where the intersection is empty: the IoU is then 0 or NaN, above no threshold.
  NMS_HOST_DEVICE bool may_conflict(const Box<T>& a, const Box<T>& b) const {
    return (a.x1 < b.x2) & (b.x1 < a.x2) & (a.y1 < b.y2) & (b.y1 < a.y2);
  }

  // Decides as exceeded_by does, without dividing for boxes that lie apart.
  NMS_HOST_DEVICE bool conflict(const Box<T>& a, const Box<T>& b) const {
    return may_conflict(a, b) && exceeded_by(a, b);
  }

  // True for a box that conflicts with nothing. If it is flipped or empty, or its area rounds to
  // 0, the intersection is 0; if its area overflows, the union is infinite or NaN. No IoU
  // rounds above 1.
  NMS_HOST_DEVICE bool is_inert(const Box<T>& box) const {
    const T size = area(box);
    return !(box.x1 < box.x2 && size > 0 && size <= Scalar<T>::kLargest && threshold < 1);
  }
};

// Settles nearly every pair without dividing: IoU > t is I > (A + B) t / (1 + t), but for rounding.
// The margin covers that of the union, the quotient and the share; rounding the product cannot
// carry it past I.
template <class T>
class ScreenedTest {
 public:
  struct Verdict {
    bool is_possible;
    bool is_certain;  // If possible. Otherwise exceeded_by decides.
  };

  explicit ScreenedTest(const PairTest<T>& pair)
      : pair_(pair),
        least_share_(pair.threshold < kMargin ? 0 : share(pair.threshold) * (1 - kMargin)),
        ample_share_(share(greater(pair.threshold, +kMargin)) * (1 + kMargin)) {}

  // `areas` is the sum of the two. An inert box must be passed as all zeros.
  NMS_HOST_DEVICE Verdict screen(const Box<T>& a, const Box<T>& b, T areas) const {
    const T width = lesser(a.x2, b.x2) - greater(a.x1, b.x1);
    const T intersection = rounded_product(width, lesser(a.y2, b.y2) - greater(a.y1, b.y1));
    return {static_cast<bool>((width > 0) & (intersection >= least_share_ * areas)),
            intersection > ample_share_ * areas};
  }

  NMS_HOST_DEVICE bool exceeded_by(const Box<T>& a, const Box<T>& b) const {
    return pair_.exceeded_by(a, b);
  }

 private:
  static constexpr T kMargin = 8 * Scalar<T>::kEpsilon;

  static T share(T threshold) { return threshold / (1 + threshold); }

  PairTest<T> pair_;
  T least_share_;
  T ample_share_;
};

}  // namespace nms
