#include "harness/diagnosis/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/diagnosis/deviations.hpp"
#include "harness/diagnosis/difference.hpp"
#include "harness/diagnosis/neighbours.hpp"
#include "harness/diagnosis/pair_judge.hpp"
#include "reports/columns.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

using reports::count_text;
using reports::with_commas;
using Table = std::vector<reports::Row>;

constexpr std::int32_t kTensorRtCap = 5000;

template <class Item>
std::string examples_of(const std::vector<Item>& items, const char* separator = ", ") {
  const std::size_t shown = std::min<std::size_t>(items.size(), 3);
  return fmt::format("{}{}", fmt::join(items.begin(), items.begin() + shown, separator),
                     shown < items.size() ? separator + std::string("...") : "");
}

std::string summary_of(const TestCase& test_case, const Rows& right) {
  const datasets::BoxSet<double>& set = test_case.set;
  std::vector<std::string> parts = {count_text(set.size(), "box", "boxes")};
  const auto add_distinct = [&](const Rows& ids, const char* one, const char* many) {
    if (!ids.empty())
      parts.push_back(count_text(std::ssize(std::set(ids.begin(), ids.end())), one, many));
  };
  add_distinct(set.classes, "class", "classes");
  add_distinct(set.images, "image", "images");
  return fmt::format("{}. At IoU {} the rule keeps {}.\n", fmt::join(parts, ", "),
                     test_case.rule.iou_threshold, with_commas(std::ssize(right)));
}

Rows tied_rows(const BoxInput<double>& input, const Rows& ranked) {
  const auto ties_with_next = [&](std::size_t i) {
    return i + 1 < ranked.size() && input.image_of(ranked[i]) == input.image_of(ranked[i + 1]) &&
           input.scores[ranked[i]] == input.scores[ranked[i + 1]];
  };
  Rows tied;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    if (ties_with_next(i) || (i > 0 && ties_with_next(i - 1))) tied.push_back(ranked[i]);
  }
  return tied;
}

// Only a kept box can suppress, so other pairs decide nothing.
std::vector<std::string> pairs_at_threshold(const TestCase& test_case, const Rows& ranked,
                                            const Rows& right) {
  const PairJudge judge(test_case);
  const Rows ranks = ranks_by_row(test_case, ranked);
  const Neighbours neighbours(test_case.set.view(), ranked,
                              test_case.rule.convention.plus_one ? 1 : 0);
  std::vector<std::string> pairs;
  for (const std::int32_t kept : right) {
    neighbours.any(kept, [&](std::int32_t row) {
      if (ranks[kept] < ranks[row] && judge.is_at_threshold(kept, row)) {
        pairs.push_back(fmt::format("{} and {}", kept, row));
      }
      return false;
    });
  }
  return pairs;
}

Table hazards_in(const TestCase& test_case, const Rows& right) {
  const datasets::BoxSet<double>& set = test_case.set;
  Table table = {{"in the data", "count", "rows"}};
  const auto add = [&](const char* name, const auto& items, const char* separator = ", ") {
    table.push_back({name, with_commas(std::ssize(items)), examples_of(items, separator)});
  };
  const auto add_where = [&](const char* name, auto holds) {
    Rows rows;
    for (std::int32_t row = 0; row < set.size(); ++row) {
      if (holds(set.boxes[row], set.scores[row])) rows.push_back(row);
    }
    add(name, rows);
  };
  const Rows ranked = ranked_rows(test_case);
  add("rows with tied scores", tied_rows(set.view(), ranked));
  add("pairs at the threshold", pairs_at_threshold(test_case.prepared(), ranked, right), "; ");
  add_where("flipped boxes", [](auto box, double) { return box.x2 < box.x1 || box.y2 < box.y1; });
  add_where("empty boxes", [](auto box, double) { return box.x2 == box.x1 || box.y2 == box.y1; });
  add_where("boxes with a negative coordinate", [](auto box, double) {
    return std::min({box.x1, box.y1, box.x2, box.y2}) < 0;
  });
  add_where("areas that overflow fp16",
            [](auto box, double) { return std::isinf(rounded(area(box), FloatType::f16)); });
  add_where("scores of 0 or less", [](auto /*box*/, double score) { return score <= 0; });
  add_where(
      "invalid rows (NaN or infinite)",
      [all = TypedRule<double>({})](auto box, double score) { return !all.admits(box, score); });
  return table;
}

Table changes_to(const TestCase& test_case, const Rows& right) {
  Table table = {{"an implementation with", "adds", "loses", "rows"}};
  const auto add = [&](const std::string& label, const Deviation& deviation) {
    const std::optional<Rows> answer = answer_of({deviation}, test_case);
    if (!answer) return table.push_back({label, "", "", "too dense to work out"});
    Rows changed = only_in(*answer, right);
    const Rows lost = only_in(right, *answer);
    table.push_back({label, with_commas(std::ssize(changed)), with_commas(std::ssize(lost))});
    changed.insert(changed.end(), lost.begin(), lost.end());
    table.back().push_back(examples_of(changed));
  };
  struct Choice {
    const char* name;
    const char* in_detail;
    const char* label;
  };
  const std::vector<Deviation> known = known_deviations(test_case);
  for (const Choice& choice : {Choice{"tie order", "", "the other tie order"},
                               {">=", "", ">="},
                               {">", "", ">"},
                               {"+1", "", "+1"},
                               {"corner repair", "", "corner repair"},
                               {"fused multiply-add", "", "a fused multiply-add"},
                               {"fp16", "scores are rounded", "fp16 input"},
                               {"fp16", "scores are float16", "fp16 arithmetic"},
                               {"class offsets", "largest", "class offsets, as in torchvision"},
                               {"class offsets", "7680", "class offsets of 7,680"},
                               {"class offsets", "fp16", "class offsets in fp16"}}) {
    const auto found = std::find_if(known.begin(), known.end(), [&](const Deviation& deviation) {
      return deviation.name == choice.name &&
             deviation.detail.find(choice.in_detail) != std::string::npos;
    });
    if (found != known.end()) add(choice.label, *found);
  }
  const auto cap = [](Behaviour& to) {
    to.test_case.rule.top_k = std::min(to.test_case.rule.top_k.value_or(kNoLimit), kTensorRtCap);
  };
  add("a cap of 5,000 boxes an image", {"", "", Deviation::Kind::fitted, cap});
  return table;
}

}  // namespace

std::string inspection_of(const TestCase& test_case) {
  const Rows right = right_answer(test_case);
  return fmt::format("{}\n{}\n{}", summary_of(test_case, right),
                     reports::lay_out(hazards_in(test_case, right)),
                     reports::lay_out(changes_to(test_case, right)));
}

}  // namespace nms::harness
