// Probabilistic IoU, with Ultralytics' epsilons. Each box is a Gaussian with the variances w^2 / 12
// and h^2 / 12 along its axes. The overlap is 1 less the Hellinger distance of the two Gaussians,
// so boxes that do not touch can overlap.
#pragma once

#include <cmath>

#include "algorithms/measures/defaults.hpp"

namespace nms::measures {

struct ProbIou : Defaults {
  static constexpr const char* kName = "probiou";
  static constexpr bool kTakesCorners = false;

  // S is the sum of the two covariances. Its determinant and the quadratic form of its adjugate are
  // written as sums of terms that are never negative, so thin boxes lose no digits.
  template <class T>
  NMS_HOST_DEVICE static double overlap(const TypedRule<T>& /*rule*/, const Oriented& a,
                                        const Oriented& b) {
    const Variances one(a);
    const Variances other(b);
    const Oriented from_a = b.seen_from(a);
    const Oriented from_b = a.seen_from(b);
    const double determinant =
        one.product() + other.product() +
        (one.along * other.along + one.across * other.across) * square(from_a.axis.y) +
        (one.along * other.across + one.across * other.along) * square(from_a.axis.x);
    const double form = one.across * square(from_a.x) + one.along * square(from_a.y) +
                        other.across * square(from_b.x) + other.along * square(from_b.y);
    const double root = fabs(a.half_width * a.half_height * b.half_width * b.half_height) / 9;
    const double bhattacharyya = form / (4 * (determinant + kEpsilon)) +
                                 log(determinant / (4 * root + kEpsilon) + kEpsilon) / 2;
    // In this order, a NaN from an overflow counts as the largest distance.
    return 1 - sqrt(1 - exp(-greater(lesser(bhattacharyya, 100.0), +kEpsilon)) + kEpsilon);
  }

  // An overlap above t needs a Bhattacharyya distance below `limit`. With D = det S, Minkowski's
  // inequality gives D >= 4 root, so the logarithm is at least -log(min(1 + e / D, 1 / e)). The
  // centres' squared Mahalanobis distance under S is therefore below
  //
  //   K(D) = 4 (1 + e / D) (limit + log(min(1 + e / D, 1 / e)) / 2).
  //
  // K falls as D grows, and D is at least either box's own determinant d. So along x the centres
  // are closer than sqrt(K(D) (v1 + v2)) <= sqrt(K(d1) v1) + sqrt(K(d2) v2), where v is a box's
  // variance along x. The same holds along y. A box without area reaches everywhere.
  template <class T>
  NMS_HOST_DEVICE static Box<T> search_box(const TypedRule<T>& rule, const Oriented& box) {
    constexpr double kMargin = 1e-6;  // For rounding: of the overlap to T, and of this function.
    const double threshold = rule.variant.threshold * (1 - kMargin);
    const double limit = kMargin - log(1 + kEpsilon - square(1 - threshold));
    const Variances own(box);
    const double growth = 1 + kEpsilon / own.product();
    const double k = 4 * growth * (limit + log(lesser(growth, 1 / kEpsilon)) / 2) * (1 + kMargin);
    const Direction share{square(box.axis.x), square(box.axis.y)};
    return box_around<T>(box.x, box.y,
                         {sqrt(k * (own.along * share.x + own.across * share.y)),
                          sqrt(k * (own.along * share.y + own.across * share.x))});
  }

  using Defaults::tolerance;

  // The usual formula takes determinants as differences, which lose digits on thin, diagonal boxes.
  // The square root then magnifies the error of an overlap near 1.
  template <class T>
  static double tolerance(const Oriented& a, const Oriented& b, double overlap) {
    constexpr double kWorstCancellation = 1000;  // A box 63 times as long as wide, at 45 degrees.
    const auto cancellation = [](const Oriented& box) {
      const Variances own(box);
      const double covariance = (own.along - own.across) * box.axis.x * box.axis.y;
      return covariance == 0 ? 1
                             : lesser(1 + square(covariance) / own.product(), +kWorstCancellation);
    };
    const double error = 8 * Scalar<T>::kEpsilon * (cancellation(a) + cancellation(b));
    return lesser(sqrt(error), error / (1 - overlap));
  }

 private:
  static constexpr double kEpsilon = 1e-7;

  NMS_HOST_DEVICE static double square(double value) { return value * value; }

  struct Variances {
    NMS_HOST_DEVICE explicit Variances(const Oriented& box)
        : along(square(box.half_width) * (1.0 / 3)), across(square(box.half_height) * (1.0 / 3)) {}
    NMS_HOST_DEVICE double product() const { return along * across; }

    double along;  // The width's axis.
    double across;
  };
};

}  // namespace nms::measures
