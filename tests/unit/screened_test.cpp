// The division-free screen may settle a pair only as the definition does.
#include <cmath>
#include <limits>

#include "algorithms/pair_test.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/inputs.hpp"

namespace nms::test {
namespace {

struct Outcomes {
  int settled = 0;
  int doubtful = 0;
  int wrong = 0;

  template <class T>
  void add(const Box<T>& a, const Box<T>& b, T threshold) {
    const PairTest<T> pair{lesser(greater(threshold, T{0}), T{1})};
    if (pair.is_inert(a) || pair.is_inert(b)) return;
    const auto verdict = ScreenedTest<T>(pair).screen(a, b, area(a) + area(b));
    const bool is_doubtful = verdict.is_possible && !verdict.is_certain;
    ++(is_doubtful ? doubtful : settled);
    if (!is_doubtful && verdict.is_possible != pair.exceeded_by(a, b)) ++wrong;
  }
};

}  // namespace

TEMPLATE_TEST_CASE("the screen is right at thresholds close to the IoU", "", float, double) {
  using T = TestType;
  Random random(21);
  for (const Set<T>& set : {extreme_boxes<T>(30'000, random), generated<T>("pile", 10'000)}) {
    Outcomes outcomes;
    for (std::int32_t row = 1; row < set.size(); ++row) {
      const Box<T>& a = set.boxes[row - 1];
      const Box<T>& b = set.boxes[row];
      for (int steps = -30; steps <= 30; ++steps) {
        outcomes.add(a, b, iou(a, b) * (1 + static_cast<T>(steps) * Scalar<T>::kEpsilon));
      }
      for (const T threshold : {T{0}, std::numeric_limits<T>::denorm_min(), T{0.5}, T{1}}) {
        outcomes.add(a, b, threshold);
      }
    }
    CHECK(outcomes.wrong == 0);
    CHECK(outcomes.doubtful > 10'000);
    CHECK(outcomes.settled > outcomes.doubtful / 2);
  }
}

}  // namespace nms::test
