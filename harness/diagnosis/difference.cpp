#include "harness/diagnosis/difference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/diagnosis/pair_judge.hpp"
#include "reports/columns.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

class Finder {
 public:
  Finder(const TestCase& test_case, const Rows& right, const Rows& answer)
      : test_case_(test_case.prepared()),
        input_(test_case_.set.view()),
        judge_(test_case_),
        right_(right),
        answer_(answer),
        ranked_(ranked_rows(test_case_)),
        ranks_(ranks_by_row(test_case_, ranked_)),
        is_right_(input_.count),
        is_listed_(input_.count) {
    for (const std::int32_t row : right) is_right_[row] = true;
  }

  Difference find() {
    for (std::size_t at = 0; at < answer_.size(); ++at) {
      const std::int32_t row = answer_[at];
      if (row < 0 || row >= input_.count) {
        return {fmt::format("Position {} holds {}, which is no row: there are {}, counted from 0.",
                            at, row, input_.count)};
      }
      if (is_listed_[row])
        return {fmt::format("Row {} is listed twice.", row), {{row, "repeated"}}};
      is_listed_[row] = true;
    }
    for (const std::int32_t row : ranked_) {
      if (is_listed_[row] != is_right_[row]) return is_listed_[row] ? added(row) : lost(row);
    }
    if (const Rows filtered = only_in(answer_, right_); !filtered.empty()) {
      return {
          fmt::format("Row {} is kept, but it is invalid or fails the score filter.", filtered[0]),
          {{filtered[0], "wrongly kept"}}};
    }
    const auto [wanted, got] = std::mismatch(right_.begin(), right_.end(), answer_.begin());
    return {fmt::format("The rows are the same, but position {} holds row {} instead of row {}.",
                        got - answer_.begin(), *got, *wanted),
            {{*got, "too early"}, {*wanted, "due"}}};
  }

 private:
  std::optional<std::int32_t> suppressor_of(std::int32_t row) const {
    for (const std::int32_t kept : right_) {
      if (input_.group_of(kept) == input_.group_of(row) && ranks_[kept] < ranks_[row] &&
          judge_.conflict(kept, row)) {
        return kept;
      }
    }
    return std::nullopt;
  }

  std::string overlap_text(std::int32_t a, std::int32_t b) const {
    const double iou = judge_.iou(a, b);
    const double distance = iou - judge_.threshold();
    const std::string threshold = number_text(judge_.threshold(), test_case_.type);
    if (std::isnan(iou)) return "Their IoU is NaN; the threshold is " + threshold + ".";
    return fmt::format("Their IoU is {}; its distance from the threshold {} is {}.",
                       number_text(iou, test_case_.type), threshold,
                       distance == 0 ? "0" : fmt::format("{:+.3g}", distance));
  }

  Difference added(std::int32_t row) const {
    const std::optional<std::int32_t> by = suppressor_of(row);
    if (!by)
      return {fmt::format("Row {} is kept, but lies past a cap.", row), {{row, "wrongly kept"}}};
    return {fmt::format("Row {} is kept, but row {} suppresses it.", row, *by),
            {{row, "wrongly kept"}, {*by, "suppressor"}},
            overlap_text(*by, row)};
  }

  // Guesses which box suppressed `row`. Boxes that reach the threshold come first, then kept ones.
  std::optional<std::int32_t> suspect_for(std::int32_t row) const {
    std::optional<std::int32_t> suspect;
    std::pair<int, double> best{0, 0};
    for (const std::int32_t other : ranked_) {
      const bool is_in_image = input_.image_of(other) == input_.image_of(row);
      if (other == row || (is_in_image && input_.scores[other] < input_.scores[row])) continue;
      const bool is_peer = is_listed_[other] && input_.group_of(other) == input_.group_of(row);
      const bool is_close = judge_.conflict(other, row) || judge_.is_at_threshold(other, row);
      const int suspicion = (is_close ? 2 : 0) + (is_peer ? 1 : 0);
      const std::pair grounds{suspicion, judge_.iou(other, row)};
      if (suspicion == 0 || !(grounds.second > 0) || grounds <= best) continue;
      if (!is_in_image && !is_listed_[other]) continue;
      best = grounds;
      suspect = other;
    }
    return suspect;
  }

  std::string why_harmless(std::int32_t suspect, std::int32_t row) const {
    if (input_.image_of(suspect) != input_.image_of(row)) return "lies in another image";
    if (input_.class_of(suspect) != input_.class_of(row)) return "has another class";
    if (ranks_[suspect] > ranks_[row]) return "has the same score, and ranks after it";
    return is_right_[suspect] ? "does not overlap it enough" : "is itself suppressed";
  }

  Difference lost(std::int32_t row) const {
    const std::optional<std::int32_t> suspect = suspect_for(row);
    if (!suspect) {
      return {
          fmt::format("Row {} is missing, though no better kept box of its class touches it.", row),
          {{row, "missing"}}};
    }
    Difference difference{fmt::format("Row {} is missing. Its likely suppressor, row {}, {}.", row,
                                      *suspect, why_harmless(*suspect, row)),
                          {{row, "missing"}, {*suspect, "likely suppressor"}},
                          overlap_text(*suspect, row)};
    if (const auto by = suppressor_of(*suspect); by && *by != row) {
      difference.involved.push_back({*by, fmt::format("suppresses row {}", *suspect)});
    }
    return difference;
  }

  TestCase test_case_;
  BoxInput<double> input_;
  PairJudge judge_;
  const Rows& right_;
  const Rows& answer_;
  Rows ranked_;
  Rows ranks_;
  std::vector<bool> is_right_;
  std::vector<bool> is_listed_;
};

std::string id_text(std::int32_t id, const std::vector<std::string>& words) {
  return id >= 0 && id < std::ssize(words) ? reports::as_cell(words[id]) : std::to_string(id);
}

}  // namespace

Difference find_difference(const TestCase& test_case, const Rows& right, const Rows& answer) {
  return Finder(test_case, right, answer).find();
}

std::string tally_text(const Rows& right, const Rows& answer) {
  using reports::with_commas;
  return fmt::format("{} where the rule keeps {}: {} added, {} lost",
                     reports::count_text(std::ssize(answer), "row", "rows"),
                     with_commas(std::ssize(right)),
                     with_commas(std::ssize(only_in(answer, right))),
                     with_commas(std::ssize(only_in(right, answer))));
}

std::string number_text(double value, FloatType type) {
  return type == FloatType::f64 ? fmt::to_string(value) : fmt::to_string(static_cast<float>(value));
}

std::string text_of(const Difference& difference, const TestCase& test_case,
                    const datasets::Names& names) {
  std::string text = difference.what + "\n";
  if (difference.involved.empty()) return text;
  const datasets::BoxSet<double>& set = test_case.set;
  std::vector<reports::Row> table = {{"row", "x1", "y1", "x2", "y2", "score"}};
  if (!set.classes.empty()) table[0].emplace_back("class");
  if (!set.images.empty()) table[0].emplace_back("image");
  table[0].emplace_back("is");
  for (const auto& [row, role] : difference.involved) {
    reports::Row& cells = table.emplace_back(1, std::to_string(row));
    const auto& [x1, y1, x2, y2] = set.boxes[row];
    for (const double value : {x1, y1, x2, y2, set.scores[row]}) {
      cells.push_back(number_text(value, test_case.type));
    }
    if (!set.classes.empty()) cells.push_back(id_text(set.classes[row], names.classes));
    if (!set.images.empty()) cells.push_back(id_text(set.images[row], names.images));
    cells.push_back(role);
  }
  text += "\n" + reports::lay_out(table, 0);
  return difference.overlap.empty() ? text : text + "\n" + difference.overlap + "\n";
}

}  // namespace nms::harness
