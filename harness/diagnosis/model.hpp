// Simulates an implementation with known deviations from the rule, to predict its answer.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

// The own area is that of the lower-ranked box.
enum class Divisor { union_area, smaller_area, own_area };

// Variations of the IoU test that Convention cannot express.
struct Arithmetic {
  std::optional<FloatType> type{};  // Without it, the test case's.
  bool keeps_threshold_wide = false;
  bool narrows_iou = false;       // To float32, before it is compared.
  bool fuses_first_area = false;  // That of the higher-ranked box.
  bool fuses_second_area = false;
  bool fuses_intersection = false;
  double epsilon = 0;
  Divisor divisor = Divisor::union_area;
  bool clamps = true;
  bool guards_product = true;  // In the test I > t U, boxes must also intersect to conflict.
  bool nan_suppresses = false;

  bool operator==(const Arithmetic&) const = default;
};

enum class Order { rank, row, class_then_rank, score };

// How an implementation numbers the rows that it outputs.
struct Numbering {
  bool by_rank = false;
  bool per_image = false;
  bool per_class = false;
  std::int32_t first = 0;

  bool operator==(const Numbering&) const = default;
};

// A simulated implementation. The members are in the order in which they take effect.
struct Behaviour {
  TestCase test_case;  // With the rows as the implementation reads them, and its own rule.
  std::optional<FloatType> shifts_in{};
  Rows tie_order{};  // Every row, in the order that settles equal scores. Empty for the rule's.
  Arithmetic arithmetic{};
  bool dead_boxes_suppress = false;
  bool images_meet = false;  // Rows still rank by image first.
  bool lists_old_scores = false;
  Order order = Order::rank;
  Numbering numbering{};
  std::function<void(Rows& answer, const Rows& ranked)> pad{};
};

// One convention or known fault.
struct Deviation {
  enum class Kind {
    convention,
    fault,
    fitted,  // Has a parameter fitted to the answer, so it is weaker evidence.
  };

  std::string name;    // Variants of one deviation share a name, and exclude each other.
  std::string detail;  // What the implementation does.
  Kind kind;
  std::function<void(Behaviour&)> apply;
};

using Model = std::vector<Deviation>;

Model with(Model model, const Deviation& deviation);
Model without(Model model, const std::string& name);
bool has(const Model& model, const std::string& name);

Behaviour behaviour_of(const Model& model, const TestCase& test_case);

// The behaviour with a test case that a method can run: its classes shifted, and its rows in the
// tie order. Nothing if the deviations do not add up to a rule with an answer on these rows.
std::optional<Behaviour> runnable_behaviour(const Model& model, const TestCase& test_case);

// The model's answer, with scores if its rule changes them. Nothing if it has none, or if computing
// it would take too many pair tests.
std::optional<Answer> prediction_of(const Model& model, const TestCase& test_case);

// Its rows alone.
std::optional<Rows> answer_of(const Model& model, const TestCase& test_case);

// Whether `a` is listed before `b`. Rows that this leaves equal keep the rule's order.
bool is_listed_before(Order order, const BoxInput<double>& input, std::int32_t a, std::int32_t b);

}  // namespace nms::harness
