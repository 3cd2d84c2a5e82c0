#include "harness/diagnosis/model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "harness/checking/certificate.hpp"
#include "harness/diagnosis/neighbours.hpp"
#include "harness/diagnosis/pair_judge.hpp"

namespace nms::harness {
namespace {

constexpr std::int64_t kTestsPerRow = 100;
constexpr std::int64_t kTestsAnyway = 10'000'000;

// A configurable IoU test that mimics another implementation's arithmetic and rounding.
class ModelledTest {
 public:
  explicit ModelledTest(const Behaviour& behaviour)
      : steps_(behaviour.arithmetic),
        convention_(behaviour.test_case.rule.convention),
        type_(steps_.type.value_or(behaviour.test_case.type)),
        threshold_(behaviour.test_case.rule.iou_threshold) {
    if (convention_.double_threshold) return;
    threshold_ = rounded(threshold_, steps_.keeps_threshold_wide ? FloatType::f32 : type_);
  }

  bool conflict(Box<double> a, Box<double> b) const {
    if (convention_.repair_corners) {
      a = with_ordered_corners(a);
      b = with_ordered_corners(b);
    }
    const Sides first = sides_of(a);
    const Sides second = sides_of(b);
    Sides both = sides_of(
        {std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)});
    if (steps_.clamps) both = {std::max(both.width, 0.0), std::max(both.height, 0.0)};
    const double shared = area(both);
    const double whole = round(denominator(first, second, both) + steps_.epsilon);
    const bool multiplies = convention_.overlap == Overlap::multiply;
    if (multiplies && steps_.guards_product && shared == 0) return false;
    const double ratio = rounded(shared / whole, steps_.narrows_iou ? FloatType::f32 : type_);
    const double value = multiplies ? shared : ratio;
    const double bar = multiplies ? round(threshold_ * whole) : threshold_;
    if (std::isnan(value)) return steps_.nan_suppresses;
    return convention_.suppress_at_threshold ? value >= bar : value > bar;
  }

 private:
  struct Sides {
    double width;
    double height;
  };

  double round(double value) const { return rounded(value, type_); }
  double area(Sides sides) const { return round(sides.width * sides.height); }

  Sides sides_of(const Box<double>& box) const {
    const double pad = convention_.plus_one ? 1 : 0;
    return {round(round(box.x2 - box.x1) + pad), round(round(box.y2 - box.y1) + pad)};
  }

  double plus_area(double sum, Sides sides, bool fuses) const {
    if (!fuses) return round(sum + area(sides));
    if (type_ != FloatType::f32) return round(std::fma(sides.width, sides.height, sum));
    return std::fma(static_cast<float>(sides.width), static_cast<float>(sides.height),
                    static_cast<float>(sum));
  }

  double denominator(Sides first, Sides second, Sides both) const {
    if (steps_.divisor == Divisor::smaller_area) return std::min(area(first), area(second));
    if (steps_.divisor == Divisor::own_area) return area(second);
    const double sum = steps_.fuses_first_area
                           ? plus_area(area(second), first, true)
                           : plus_area(area(first), second, steps_.fuses_second_area);
    return plus_area(sum, {-both.width, both.height}, steps_.fuses_intersection);
  }

  Arithmetic steps_;
  Convention convention_;
  FloatType type_;
  double threshold_;
};

// Adds class offsets in `type`. It models overflow too: a box that overflows overlaps nothing.
// Rows that are invalid in `given` stay invalid, and do not affect the offset.
void shift_classes_in(FloatType type, const datasets::BoxSet<double>& given, TestCase& test_case) {
  datasets::BoxSet<double>& set = test_case.set;
  const BoxInput<double> input = set.view();
  const auto is_valid = [&, all = TypedRule<double>({})](std::int32_t row) {
    return all.admits(given.boxes[row], given.scores[row]);
  };
  std::map<std::int32_t, double> largest;
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (!is_valid(row)) continue;
    const auto& [x1, y1, x2, y2] = set.boxes[row];
    double& most = largest.try_emplace(input.image_of(row), x1).first->second;
    most = std::max({most, x1, y1, x2, y2});
  }
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (!is_valid(row)) continue;
    const double offset = test_case.shift->offset.value_or(largest[input.image_of(row)] + 1);
    const double by = rounded(input.class_of(row) * rounded(offset, type), type);
    Box<double>& box = set.boxes[row];
    for (double* corner : {&box.x1, &box.y1, &box.x2, &box.y2})
      *corner = rounded(*corner + by, type);
    if (!std::isfinite(box.x1 + box.y1 + box.x2 + box.y2)) box = {};
  }
  set.classes.clear();
  test_case.shift.reset();
}

bool acts_at_a_distance(const Behaviour& behaviour) {
  const Arithmetic& steps = behaviour.arithmetic;
  const std::vector<Box<double>>& boxes = behaviour.test_case.set.boxes;
  const auto has_no_area = [](const Box<double>& box) { return area(box) <= 0; };
  return !steps.clamps || ((steps.nan_suppresses || !steps.guards_product) &&
                           std::any_of(boxes.begin(), boxes.end(), has_no_area));
}

std::optional<Rows> decide_pair_by_pair(const Behaviour& behaviour, Rows ranked) {
  const TestCase& test_case = behaviour.test_case;
  const Rows ranks = ranks_by_row(test_case, ranked);
  std::erase_if(ranked,
                [&](auto row) { return ranks[row] >= test_case.rule.top_k.value_or(kNoLimit); });
  BoxInput<double> input = test_case.set.view();
  if (behaviour.images_meet) input.images = nullptr;
  Rows places(input.count);
  for (std::size_t i = 0; i < ranked.size(); ++i) places[ranked[i]] = static_cast<std::int32_t>(i);

  const PairJudge judge(test_case);
  const ModelledTest test(behaviour);
  const Neighbours neighbours(input, ranked,
                              acts_at_a_distance(behaviour) ? INFINITY : judge.reach());
  const bool is_usual = behaviour.arithmetic == Arithmetic{};
  const auto suppresses = [&](std::int32_t a, std::int32_t b) {
    return places[a] < places[b] &&
           (is_usual ? judge.conflict(a, b) : test.conflict(input.boxes[a], input.boxes[b]));
  };
  const bool is_fast =
      behaviour.dead_boxes_suppress || test_case.rule.variant.policy() == Policy::fast;
  std::int64_t tests_left = kTestsAnyway + kTestsPerRow * input.count;
  std::vector<bool> is_dead(input.count);
  Rows kept;
  for (const std::int32_t row : ranked) {
    if (is_dead[row]) continue;
    const bool is_suppressed = neighbours.any(row, [&](std::int32_t other) {
      --tests_left;
      if (is_fast) return suppresses(other, row);
      if (!is_dead[other] && suppresses(row, other)) is_dead[other] = true;
      return false;
    });
    if (!is_suppressed) kept.push_back(row);
    if (tests_left < 0) return std::nullopt;
  }
  return apply_caps(test_case.set.view(), test_case.rule, kept);
}

void put_in_order(Order order, const BoxInput<double>& input, Answer& answer) {
  Rows places = first_rows(answer.rows.size());
  std::ranges::stable_sort(places, [&](std::int32_t a, std::int32_t b) {
    return is_listed_before(order, input, answer.rows[a], answer.rows[b]);
  });
  const Answer ranked = std::exchange(answer, {});
  for (const std::int32_t place : places) {
    answer.rows.push_back(ranked.rows[place]);
    if (!ranked.scores.empty()) answer.scores.push_back(ranked.scores[place]);
  }
}

void renumber(Numbering numbering, const BoxInput<double>& input, Rows counted, Rows& answer) {
  if (!numbering.by_rank) {
    counted.resize(input.count);
    std::iota(counted.begin(), counted.end(), 0);
  }
  Rows numbers(input.count);
  std::map<std::pair<std::int32_t, std::int32_t>, std::int32_t> seen;
  for (const std::int32_t row : counted) {
    numbers[row] = numbering.first + seen[{numbering.per_image ? input.image_of(row) : 0,
                                           numbering.per_class ? input.class_of(row) : 0}]++;
  }
  for (std::int32_t& row : answer) row = numbers[row];
}

bool changes_only_the_rule(const Behaviour& behaviour) {
  return behaviour.arithmetic == Arithmetic{} && !behaviour.dead_boxes_suppress &&
         !behaviour.images_meet;
}

void apply_class_shift(const datasets::BoxSet<double>& given, Behaviour& behaviour) {
  TestCase& own = behaviour.test_case;
  if (!own.shift) return;
  // shift_classes_in() knows no score filter, class cap, row limit or rotated box.
  const bool needs_prepared = own.rule.score_min || own.rule.max_per_class ||
                              own.set.size() > own.shift->most_merged_rows || !is_exact(own.rule);
  if (needs_prepared && !behaviour.shifts_in) {
    own = own.prepared();
  } else if (!own.set.classes.empty()) {
    shift_classes_in(behaviour.shifts_in.value_or(own.type), given, own);
  }
}

// Only plain greedy NMS takes >= at a threshold of 0. Every pair then conflicts, whatever its
// measure and shape, but a soft rule lowers no score by an overlap of 0.
void spell_out_suppression_at_zero(TestCase& own) {
  Rule& rule = own.rule;
  if (rule.variant.is_plain_greedy() || !rule.convention.suppress_at_threshold ||
      static_cast<float>(rule.iou_threshold) != 0) {
    return;
  }
  if (rule.variant.decays()) {
    rule.convention.suppress_at_threshold = false;
    return;
  }
  rule.variant = {};
  own.set.angles.clear();
  std::ranges::fill(own.set.boxes, Box<double>{0, 0, 1, 1});
}

}  // namespace

Model with(Model model, const Deviation& deviation) {
  model.push_back(deviation);
  return model;
}

Model without(Model model, const std::string& name) {
  std::erase_if(model, [&](const Deviation& deviation) { return deviation.name == name; });
  return model;
}

bool has(const Model& model, const std::string& name) {
  return std::any_of(model.begin(), model.end(), [&](const auto& one) { return one.name == name; });
}

Behaviour behaviour_of(const Model& model, const TestCase& test_case) {
  Behaviour behaviour{test_case};
  for (const Deviation& deviation : model) deviation.apply(behaviour);
  return behaviour;
}

std::optional<Behaviour> runnable_behaviour(const Model& model, const TestCase& test_case) {
  Behaviour behaviour = behaviour_of(model, test_case);
  TestCase& own = behaviour.test_case;
  if (own.rule.agnostic) own.set.classes.clear();
  own.rule.variant = own.rule.variant.without_idle_parameters();
  apply_class_shift(test_case.set, behaviour);
  spell_out_suppression_at_zero(own);
  if (!behaviour.tie_order.empty()) {
    own = own.with_rows(behaviour.tie_order);
    own.rule.convention.higher_row_first = false;
  }
  if (!is_answerable(own) || !(is_exact(own.rule) || changes_only_the_rule(behaviour)))
    return std::nullopt;
  return behaviour;
}

std::optional<Answer> prediction_of(const Model& model, const TestCase& test_case) {
  const std::optional<Behaviour> behaviour = runnable_behaviour(model, test_case);
  if (!behaviour) return std::nullopt;
  const TestCase& own = behaviour->test_case;

  const bool is_a_rule = changes_only_the_rule(*behaviour);
  const bool needs_ranks = !is_a_rule || behaviour->numbering != Numbering{} || behaviour->pad;
  Rows ranked = needs_ranks ? ranked_rows(own) : Rows();
  Answer answer;
  if (is_a_rule) {
    answer = scored_answer(own);
  } else if (auto rows = decide_pair_by_pair(*behaviour, ranked)) {
    answer.rows = std::move(*rows);
  } else {
    return std::nullopt;
  }
  if (!behaviour->tie_order.empty()) {
    for (std::int32_t& row : answer.rows) row = behaviour->tie_order[row];
    for (std::int32_t& row : ranked) row = behaviour->tie_order[row];
  }

  const BoxInput<double> input = test_case.set.view();
  for (std::size_t place = 0; behaviour->lists_old_scores && place < answer.scores.size(); ++place)
    answer.scores[place] = {input.scores[answer.rows[place]]};
  if (behaviour->order != Order::rank) put_in_order(behaviour->order, input, answer);
  if (behaviour->numbering != Numbering{})
    renumber(behaviour->numbering, input, ranked, answer.rows);
  if (behaviour->pad) behaviour->pad(answer.rows, ranked);
  return answer;
}

std::optional<Rows> answer_of(const Model& model, const TestCase& test_case) {
  std::optional<Answer> answer = prediction_of(model, test_case);
  return answer ? std::optional(std::move(answer->rows)) : std::nullopt;
}

bool is_listed_before(Order order, const BoxInput<double>& input, std::int32_t a, std::int32_t b) {
  if (order == Order::row) return a < b;
  if (order == Order::score) return input.scores[a] > input.scores[b];
  return std::pair(input.image_of(a), input.class_of(a)) <
         std::pair(input.image_of(b), input.class_of(b));
}

}  // namespace nms::harness
