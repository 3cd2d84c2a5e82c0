#include "harness/diagnosis/sample.hpp"

#include <algorithm>

#include "harness/diagnosis/neighbours.hpp"

namespace nms::harness {
namespace {

// Under some deviations, every empty box is compared with every other.
constexpr std::int32_t kMaxEmptyBoxes = 50;

bool is_empty_box(const Box<double>& box) { return area(box) == 0; }

}  // namespace

bool needs_a_sample(const TestCase& test_case) {
  constexpr std::int32_t kMaxRows = 2000;
  return test_case.set.size() > kMaxRows ||
         std::ranges::count_if(test_case.set.boxes, is_empty_box) > 2 * kMaxEmptyBoxes;
}

Sample sample_of(const TestCase& test_case, const Rows& right, const Rows& answer) {
  constexpr std::int32_t kBestRanks = 1000;
  constexpr std::size_t kWrongRows = 50;
  constexpr std::int32_t kMaxRows = 4000;
  BoxInput<double> input = test_case.set.view();
  const auto is_row = [&](std::int32_t entry) { return entry >= 0 && entry < input.count; };
  std::vector<bool> is_wrong(input.count);
  for (const Rows& rows : {only_in(right, answer), only_in(answer, right)}) {
    for (const std::int32_t row : rows) {
      if (is_row(row)) is_wrong[row] = true;
    }
  }

  // Ranked as one image, so that every image of a batch is in the sample.
  TestCase one_image = test_case;
  one_image.set.images.clear();
  const Rows ranked = ranked_rows(one_image);
  Rows rows;
  Rows wrong;
  std::int32_t empty_boxes = 0;
  for (const std::int32_t row : ranked) {
    if (is_empty_box(input.boxes[row]) && ++empty_boxes > kMaxEmptyBoxes) continue;
    if (std::ssize(rows) < kBestRanks) rows.push_back(row);
    if (is_wrong[row] && wrong.size() < kWrongRows) wrong.push_back(row);
  }

  // A box of another class or image may be the culprit.
  input.classes = input.images = nullptr;
  const Neighbours near_wrong(input, wrong, 1);
  rows.insert(rows.end(), wrong.begin(), wrong.end());
  for (const std::int32_t row : answer) {
    if (is_row(row) && std::ssize(rows) < kMaxRows && !is_empty_box(input.boxes[row]) &&
        near_wrong.any(row, [](std::int32_t /*wrong*/) { return true; })) {
      rows.push_back(row);
    }
  }
  std::ranges::sort(rows);  // Ties go by row.
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());

  Sample sample{test_case.with_rows(rows), {}};
  for (const std::int32_t row : answer) {
    const auto found = std::ranges::lower_bound(rows, row);
    if (found != rows.end() && *found == row)
      sample.answer.push_back(static_cast<std::int32_t>(found - rows.begin()));
  }
  return sample;
}

}  // namespace nms::harness
