// A box set with its rule and precision: the input of verify, conform and inspect.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "algorithms/rule.hpp"
#include "datasets/box_set.hpp"
#include "datasets/formats/row_list.hpp"
#include "harness/boxes/class_shift.hpp"
#include "harness/checking/answer.hpp"
#include "reports/report.hpp"

namespace nms::harness {

enum class FloatType { f16, f32, f64 };

// Rounds to nearest, and overflows to infinity. Applied to the float64 result of +, -, x or /, it
// gives exactly what the narrower type would compute.
double rounded(double value, FloatType type);

struct TestCase {
  datasets::BoxSet<double> set{};  // Each value is exact in `type`.
  Rule rule{};
  FloatType type = FloatType::f32;  // Or f64.
  std::optional<ClassShift> shift{};
  bool any_order = false;  // Only which rows are kept counts.

  // Calls use(set) with the set in its own type.
  template <class Use>
  auto in_own_type(Use use) const {
    return type == FloatType::f64 ? use(set) : use(converted<float>(set));
  }

  TestCase with_rows(std::span<const std::int32_t> rows) const;

  // The input as a method receives it: class offsets applied, and ignored classes removed.
  TestCase prepared() const;
};

template <class T>
TestCase test_case_of(const datasets::BoxSet<T>& set, const Rule& rule) {
  return {converted<double>(set), rule,
          sizeof(T) == sizeof(float) ? FloatType::f32 : FloatType::f64};
}

// The rows as CSV, with each value printed in the test case's own type.
std::string csv_of(const TestCase& test_case);

// A score that an implementation computed in `type`, and printed down to `last_digit` unless that
// is 0.
ListedScore listed_score(double value, double last_digit, FloatType type);

Answer as_answer(const datasets::RowList& list, FloatType type);

Rows right_answer(const TestCase& test_case);

// The same with the new scores, if the rule changes them.
Answer scored_answer(const TestCase& test_case);

// Whether the rule is valid, and has an answer on these rows. Soft-NMS has none on a negative
// score.
bool is_answerable(const TestCase& test_case);

// Whether the rule has one right answer. Any other is judged by a replay, with a tolerance.
inline bool is_exact(const Rule& rule) {
  return rule.variant.is_box_iou() && !rule.variant.changes_scores();
}

inline bool counts_order(const TestCase& test_case, const Answer& answer) {
  return answer.has_order && !test_case.any_order;
}

// Whether each listed score is the one that its row has in the input.
bool lists_input_scores(const TestCase& test_case, const Answer& answer);

// Of the rows that both answers list with a score, those whose scores differ by more than this.
Rows rows_scored_apart(const Answer& one, const Answer& other, double tolerance);

// The rows that are valid and pass the score filter, by image and rank. top-k is not applied.
Rows ranked_rows(const TestCase& test_case);

// Maps each row to its rank within its image, or to -1 if it is not in `ranked`.
Rows ranks_by_row(const TestCase& test_case, const Rows& ranked);

// Sorts `answer` into the order of `ranked`. Entries missing from `ranked` go last, by number.
void sort_by_rank(const Rows& ranked, Rows& answer);

// Whether they list the same rows, each as often, in whatever order.
bool are_same_rows(Rows one, Rows other);

// The rows of `one` that are not in `other`, in their original order.
Rows only_in(const Rows& one, const Rows& other);

// 0, 1, 2 and so on.
Rows first_rows(std::size_t count);

// The answer, then the rest of `rows`: the order in which every tie goes the answer's way. Nothing
// if the answer repeats a row, or has one that `rows` lacks.
std::optional<Rows> with_answer_first(const Rows& rows, const Rows& answer);

// How many rows only the first answer has, and only the second.
reports::Difference difference_between(const Rows& answer, const Rows& standard);

}  // namespace nms::harness
