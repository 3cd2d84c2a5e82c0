#include "harness/diagnosis/other_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "algorithms/input_checks.hpp"
#include "harness/boxes/axis_aligned.hpp"
#include "harness/checking/any_order.hpp"

namespace nms::harness {
namespace {

constexpr const char* kUndecayed = "undecayed scores";

// What a suspected implementation does.
template <class T>
struct Suspect {
  datasets::BoxSet<T> set;
  Rule rule;
  bool any_order;
  bool reorders = false;
  bool keeps_scores = false;
};

template <class T>
struct Change {
  Cause cause;
  std::function<void(Suspect<T>&)> apply;
};

template <class T>
using Changes = std::vector<Change<T>>;

template <class T>
void add_score_changes(const Rule& rule, Changes<T>& all) {
  all.push_back({{kUndecayed, "it returns the rows' scores from before the decay"},
                 [](Suspect<T>& to) { to.keeps_scores = true; }});
  if (rule.variant.score_floor != 0) {
    all.push_back(
        {{"no score floor", "it lists a row however low its score falls (--score-floor 0)"},
         [](Suspect<T>& to) { to.rule.variant.score_floor = 0; }});
  }
  const bool is_matrix = rule.variant.policy() == Policy::matrix;
  if (is_matrix) {
    const bool is_linear = !rule.variant.linear_kernel;
    all.push_back({{"other kernel", is_linear ? "--kernel linear" : "--kernel gaussian"},
                   [=](Suspect<T>& to) { to.rule.variant.linear_kernel = is_linear; }});
  }
  if (rule.variant.has_threshold() || rule.variant.linear_kernel) return;
  const double sigma = TypedRule<T>(rule).variant.sigma;
  const auto scale = [&](const char* name, const char* how, double value) {
    if (value == sigma) return;
    all.push_back({{name, fmt::format("{} (--sigma {})", how, value)},
                   [=](Suspect<T>& to) { to.rule.variant.sigma = value; }});
  };
  scale("halved sigma", "it acts as if given half the sigma", sigma / 2);
  scale("doubled sigma", "it acts as if given twice the sigma, as TensorFlow does", 2 * sigma);
  scale("inverted sigma",
        is_matrix ? "it divides by sigma, as Soft-NMS does"
                  : "it multiplies by sigma, as Matrix NMS does",
        1 / sigma);
}

template <class T>
void add_angle_changes(const Variant& variant, Changes<T>& all) {
  all.push_back({{"angle unit", variant.radians ? "it reads the angles as degrees (--degrees)"
                                                : "it reads the angles as radians (--radians)"},
                 [](Suspect<T>& to) {
                   to.rule.variant.degrees = to.rule.variant.radians;
                   to.rule.variant.radians = !to.rule.variant.radians;
                 }});
  all.push_back(
      {{"angle unit", variant.radians ? "it was given degrees, and reads them as radians"
                                      : "it was given radians, and reads them as degrees"},
       [factor =
            variant.radians ? 180 / std::numbers::pi : std::numbers::pi / 180](Suspect<T>& to) {
         for (T& angle : to.set.angles) angle = static_cast<T>(angle * factor);
       }});
  all.push_back({{"overlap formula",
                  "OpenCV's, in which a box inside another has an IoU of 1 (--overlap opencv)"},
                 [](Suspect<T>& to) { to.rule.convention.overlap = Overlap::opencv; }});
  all.push_back({{"angle direction", variant.counter_clockwise
                                         ? "it turns clockwise"
                                         : "it turns counter-clockwise (--counter-clockwise)"},
                 [](Suspect<T>& to) { to.rule.variant.counter_clockwise ^= true; }});
  all.push_back({{"axis-aligned NMS", "it ignores the angles"},
                 [](Suspect<T>& to) { std::ranges::fill(to.set.angles, 0); }});
  all.push_back({{"axis-aligned NMS", "it compares the axis-aligned boxes around the rotated ones"},
                 [](Suspect<T>& to) {
                   const auto around = axis_aligned(to.set, to.rule).boxes;
                   std::ranges::transform(around, to.set.boxes.begin(), [](const Box<T>& box) {
                     return Box<T>{(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2, box.x2 - box.x1,
                                   box.y2 - box.y1};
                   });
                   std::ranges::fill(to.set.angles, 0);
                 }});
}

// The kinds that name a measure or a shape are spelt out, so that one part can change alone.
void set_parts(Variant& variant, RuleKind kind, Measure measure) {
  variant.rotated = variant.is_rotated();
  variant.kind = kind == RuleKind::diou || kind == RuleKind::rotated ? RuleKind::greedy : kind;
  variant.measure = measure;
}

template <class T>
void add_other_parts(const Variant& variant, Changes<T>& all) {
  for (const Measure::Traits& other : Measure::all()) {
    if (Measure(other.name) == variant.chosen_measure()) continue;
    all.push_back({{"other measure", fmt::format("--measure {}", other.name)},
                   [name = other.name](Suspect<T>& to) {
                     set_parts(to.rule.variant, to.rule.variant.kind, name);
                   }});
  }
  for (const Variant& other : named_rules()) {
    if (!other.is_box_iou() || other.policy() == variant.policy() ||
        other.changes_scores() != variant.changes_scores()) {
      continue;
    }
    all.push_back(
        {{"other policy", "--rule " + name_of(other)}, [kind = other.kind](Suspect<T>& to) {
           set_parts(to.rule.variant, kind, to.rule.variant.chosen_measure());
         }});
  }
}

template <class T>
Changes<T> changes_for(const Suspect<T>& right) {
  const Rule& rule = right.rule;
  Changes<T> all;
  if (!right.any_order) {
    all.push_back({{"output order", "the rows are right, in another order (--any-order)"},
                   [](Suspect<T>& to) { to.reorders = true; }});
  }
  all.push_back({rule.convention.plus_one
                     ? Cause{"no +1", "a side is the difference of its coordinates (--no-plus-one)"}
                     : Cause{"+1", "each side is one longer, as if it counted pixels (--plus-one)"},
                 [](Suspect<T>& to) { to.rule.convention.plus_one ^= true; }});
  if (!right.set.classes.empty() && !rule.agnostic) {
    all.push_back(
        {{"classes ignored", "boxes of different classes suppress each other (--agnostic)"},
         [](Suspect<T>& to) { to.rule.agnostic = true; }});
  }
  if (rule.variant.changes_scores()) add_score_changes(rule, all);
  if (rule.variant.is_rotated()) add_angle_changes(rule.variant, all);
  add_other_parts(rule.variant, all);
  return all;
}

// By row, by the score from before any decay, or class after class.
template <class T>
bool is_in_a_plain_order(const BoxInput<T>& input, std::span<const std::int32_t> rows) {
  const auto by_score = [&](std::int32_t row) {
    return std::pair(input.image_of(row), -input.scores[row]);
  };
  const auto by_class = [&](std::int32_t row) {
    return std::pair(input.image_of(row), input.class_of(row));
  };
  return std::ranges::is_sorted(rows) || std::ranges::is_sorted(rows, {}, by_score) ||
         (input.class_of(rows.front()) != input.class_of(rows.back()) &&
          std::ranges::is_sorted(rows, {}, by_class));
}

template <class T>
bool gives(Suspect<T> suspect, std::span<const std::int32_t> rows,
           std::span<const ListedScore> scores) {
  if (suspect.keeps_scores) {
    if (scores.empty()) return false;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      const double error = std::abs(scores[place].value - suspect.set.scores[rows[place]]);
      if (!(error <= scores[place].slack)) return false;
    }
    scores = {};
  }
  // Without the new scores, the order is all that shows a wrong decay. It must not be excused.
  if (suspect.reorders && suspect.rule.variant.changes_scores() && scores.empty() &&
      !is_in_a_plain_order(suspect.set.view(), rows)) {
    return false;
  }
  suspect.rule.variant = suspect.rule.variant.without_idle_parameters();
  try {
    validate(suspect.rule);
    require_answerable(suspect.set.view(), suspect.rule);
  } catch (const std::invalid_argument&) {
    return false;  // Such as +1 on rotated boxes.
  }
  const auto judge =
      suspect.any_order || suspect.reorders ? fault_in_any_order<T> : fault_in_replay<T>;
  return !judge(suspect.set.view(), suspect.rule, rows, scores);
}

template <class T>
void try_together(Suspect<T> suspect, std::initializer_list<const Change<T>*> parts,
                  std::span<const std::int32_t> rows, std::span<const ListedScore> scores,
                  std::vector<std::vector<Cause>>& found) {
  std::vector<Cause> causes;
  for (const Change<T>* part : parts) {
    part->apply(suspect);
    causes.push_back(part->cause);
  }
  if (gives(std::move(suspect), rows, scores)) found.push_back(std::move(causes));
}

// Every box on its own, in a class of its own.
template <class T>
Suspect<T> suppressing_nothing(Suspect<T> suspect) {
  suspect.rule.agnostic = false;
  suspect.rule.max_per_class.reset();
  suspect.set.classes.resize(suspect.set.size());
  std::iota(suspect.set.classes.begin(), suspect.set.classes.end(), 0);
  suspect.any_order = true;
  return suspect;
}

}  // namespace

template <class T>
std::vector<std::vector<Cause>> causes_of(const datasets::BoxSet<T>& set, const Rule& rule,
                                          std::span<const std::int32_t> rows,
                                          std::span<const ListedScore> scores, bool any_order) {
  if (std::ranges::any_of(rows, [&](auto row) { return row < 0 || row >= set.size(); })) return {};
  const Suspect<T> right{set, rule, any_order};
  const Changes<T> changes = changes_for(right);
  std::vector<std::vector<Cause>> found;
  // Whatever makes the boxes miss each other would also give this answer, so none of it is named.
  const bool suppresses_nothing =
      is_in_a_plain_order(set.view(), rows) && gives(suppressing_nothing(right), rows, scores);
  if (suppresses_nothing)
    found.push_back({{"nothing was suppressed", "every row is listed, with its own score"}});
  for (const Change<T>& change : changes) {
    if (!suppresses_nothing || change.cause.name == kUndecayed)
      try_together<T>(right, {&change}, rows, scores, found);
  }
  if (!found.empty() || set.size() > kRowsForPairsOfCauses) return found;
  for (std::size_t first = 0; first < changes.size(); ++first) {
    for (const Change<T>& second : std::span(changes).subspan(first + 1)) {
      if (second.cause.name != changes[first].cause.name)
        try_together<T>(right, {&changes[first], &second}, rows, scores, found);
    }
  }
  return found;
}

template std::vector<std::vector<Cause>> causes_of(const datasets::BoxSet<float>&, const Rule&,
                                                   std::span<const std::int32_t>,
                                                   std::span<const ListedScore>, bool);
template std::vector<std::vector<Cause>> causes_of(const datasets::BoxSet<double>&, const Rule&,
                                                   std::span<const std::int32_t>,
                                                   std::span<const ListedScore>, bool);

}  // namespace nms::harness
