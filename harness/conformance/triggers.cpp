#include "harness/conformance/triggers.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace nms::harness {
namespace {

struct Extent {
  double width;
  double height;
  bool is_turned_copy;  // A rotated box with the centre and area of an earlier one.
};

struct BoxKind {
  const char* name;
  const char* detail;
  bool (*holds)(const Extent&);
};

constexpr auto kBoxKinds = std::to_array<BoxKind>({
    {"empty boxes", "it goes wrong on boxes with a side of 0",
     [](const Extent& box) { return box.width == 0 || box.height == 0; }},
    {"flipped boxes", "it goes wrong on boxes with x2 < x1 or y2 < y1",
     [](const Extent& box) { return box.width < 0 || box.height < 0; }},
    {"huge boxes", "it goes wrong on areas above 2^30; the cause may be an overflow of int32",
     [](const Extent& box) { return box.width * box.height > 0x1p30; }},
    {"tiny boxes", "it goes wrong on areas under 0.0001; the cause may be an epsilon",
     [](const Extent& box) {
       return box.width > 0 && box.height > 0 && box.width * box.height < 1e-4;
     }},
    {"rotated copies",
     "it goes wrong on boxes with one centre and size; the cause may be that their sides coincide",
     [](const Extent& box) { return box.is_turned_copy; }},
});

std::vector<Extent> extents_in(const datasets::BoxSet<double>& set) {
  std::vector<Extent> extents;
  extents.reserve(set.size());
  std::set<std::array<double, 3>> seen;
  for (const auto& [x1, y1, x2, y2] : set.boxes) {
    extents.push_back(set.angles.empty() ? Extent{x2 - x1, y2 - y1, false}
                                         : Extent{x2, y2, !seen.insert({x1, y1, x2 * y2}).second});
  }
  return extents;
}

}  // namespace

std::vector<Trigger> triggers_in(const TestCase& test_case) {
  const std::vector<Extent> extents = extents_in(test_case.set);
  std::vector<Trigger> triggers;
  for (const BoxKind& kind : kBoxKinds) {
    Rows others = first_rows(extents.size());
    if (std::erase_if(others, [&](std::int32_t row) { return kind.holds(extents[row]); }) > 0)
      triggers.push_back({{kind.name, kind.detail}, test_case.with_rows(others)});
  }
  return triggers;
}

bool is_trigger(const Symptom& symptom) {
  return std::ranges::count(kBoxKinds, symptom.name, &BoxKind::name) > 0;
}

}  // namespace nms::harness
