#pragma once

#include "harness/conformance/suite.hpp"

namespace nms::test {

// Piles of boxes in two classes and two images, with the suite's small cases among them, so that
// every fault of a few boxes shows. Few boxes are kept, so a plain port is quick.
inline harness::TestCase awkward_scene(std::int32_t count) {
  harness::TestCase scene{.rule = {.iou_threshold = 0.6}};
  datasets::BoxSet<double>& set = scene.set;
  const auto add = [&](const Box<double>& box, double score, std::int32_t label,
                       std::int32_t image) {
    set.boxes.push_back(box);
    set.scores.push_back(score);
    set.classes.push_back(label);
    set.images.push_back(image);
  };
  std::int32_t image = 2;
  for (const harness::Case& one : harness::build_suite({scene, true, 0, 0, 200})) {
    const BoxInput<double> input = one.test_case.set.view();
    for (std::int32_t row = 0; row < input.count && input.images == nullptr; ++row) {
      if (input.count <= 10 || one.name.starts_with("around"))
        add(input.boxes[row], input.scores[row], input.class_of(row), image);
    }
    ++image;
  }
  const std::int32_t built = set.size();
  datasets::Random random(7);
  while (set.size() < count) {
    const double x = 60.0 * random.below(5) + random.between(0, 6);
    const double y = 60.0 * random.below(4) + random.between(0, 6);
    add({x, y, x + random.between(36, 42), y + random.between(36, 42)}, random.between(0.06, 1),
        random.below(2), random.below(2));
  }
  set = datasets::converted<double>(datasets::converted<float>(set));
  // The built rows keep their order, on which some faults depend.
  harness::Rows rows = harness::shuffled_rows(set.size(), random);
  std::int32_t next = 0;
  for (std::int32_t& row : rows) row = row < built ? next++ : row;
  return scene.with_rows(rows);
}

}  // namespace nms::test
