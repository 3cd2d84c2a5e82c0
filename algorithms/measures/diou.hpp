// Distance-IoU: the IoU less (d^2 / c^2)^beta. d is the distance of the centres, and c the diagonal
// of the axis-aligned box around both boxes.
#pragma once

#include <algorithm>
#include <cmath>

#include "algorithms/measures/defaults.hpp"

namespace nms::measures {

struct Diou : Defaults {
  static constexpr const char* kName = "diou";
  static constexpr bool kIsAtMostIou = true;
  static constexpr bool kTakesBeta = true;

  template <class T, class Figure>
  NMS_HOST_DEVICE static double overlap(const TypedRule<T>& rule, const Figure& a,
                                        const Figure& b) {
    const double iou = pair_areas(rule, a, b).iou();
    return iou > 0 ? iou - penalty(corners_of(a), corners_of(b), rule.variant.beta) : 0;
  }

  // The usual formula rounds each centre, which costs digits far from the origin.
  using Defaults::tolerance;
  template <class T>
  static double tolerance(const Box<T>& a, const Box<T>& b, double overlap) {
    const double reach = std::max({std::abs(a.x1), std::abs(a.y1), std::abs(a.x2), std::abs(a.y2)});
    const double diagonal = std::hypot(std::max(a.x2, b.x2) - std::min(a.x1, b.x1),
                                       std::max(a.y2, b.y2) - std::min(a.y1, b.y1));
    const double leverage = diagonal > 0 ? std::min(2 * reach / diagonal, 1000.0) : 0;
    return Defaults::tolerance(a, b, overlap) + leverage * Scalar<T>::kEpsilon;
  }

 private:
  template <class Real>
  NMS_HOST_DEVICE static double penalty(const Box<Real>& a, const Box<Real>& b, double beta) {
    const auto squared = [](double x, double y) {
      return rounded_product(x, x) + rounded_product(y, y);
    };
    const auto apart = [](double one, double other) { return one - other; };
    const double share =
        squared(apart(a.x1, b.x1) + apart(a.x2, b.x2), apart(a.y1, b.y1) + apart(a.y2, b.y2)) /
        squared(2 * apart(greater(a.x2, b.x2), lesser(a.x1, b.x1)),
                2 * apart(greater(a.y2, b.y2), lesser(a.y1, b.y1)));
    if (!(share > 0)) return 0;
    return beta == 1 ? share : pow(share, beta);
  }
};

}  // namespace nms::measures
