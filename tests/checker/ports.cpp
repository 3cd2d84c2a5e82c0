#include "tests/checker/ports.hpp"

#include <algorithm>
#include <tuple>

#include "tests/checker/port_overlap.hpp"

namespace nms::test {

Port::Port()
    : prepare([](Detections& /*all*/) {}),
      sort([](Detections& all) {
        std::stable_sort(all.begin(), all.end(), [](const Detection& a, const Detection& b) {
          return std::tie(a.image, b.score) < std::tie(b.image, a.score);
        });
      }),
      same_group([](const Detection& a, const Detection& b) {
        return a.image == b.image && a.label == b.label;
      }),
      overlap([](const Detection& a, const Detection& b, double threshold) {
        return Pair(a, b).iou() > static_cast<float>(threshold);
      }),
      select([](const Detections& sorted, const Conflict& conflict) {
        Rows kept;
        for (std::int32_t place = 0; place < std::ssize(sorted); ++place) {
          const auto suppresses = [&](auto by) { return conflict(sorted[by], sorted[place]); };
          if (std::none_of(kept.begin(), kept.end(), suppresses)) kept.push_back(place);
        }
        return kept;
      }),
      list([](const Detections& sorted, Rows places) {
        for (std::int32_t& entry : places) entry = sorted[entry].row;
        return places;
      }) {}

Rows Port::operator()(const harness::TestCase& test_case) const {
  const datasets::BoxSet<float> set = datasets::converted<float>(test_case.set);
  const BoxInput<float> input = set.view();
  Detections all;
  for (std::int32_t row = 0; row < input.count; ++row) {
    const auto& [x1, y1, x2, y2] = set.boxes[row];
    all.push_back(
        {{x1, y1, x2, y2}, set.scores[row], input.class_of(row), input.image_of(row), row});
  }
  prepare(all);
  sort(all);
  return list(all, select(all, [&](const Detection& a, const Detection& b) {
                return same_group(a, b) && overlap(a, b, test_case.rule.iou_threshold);
              }));
}

Port FaultyPort::port() const {
  Port spoilt;
  spoil(spoilt);
  return spoilt;
}

}  // namespace nms::test
