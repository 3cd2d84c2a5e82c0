// The rules beside greedy NMS. docs/rules.md defines each.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace nms {

enum class RuleKind { greedy, soft_linear, soft_gaussian, fast, matrix, diou, rotated };

inline constexpr std::array kRuleKinds = {
    RuleKind::greedy, RuleKind::soft_linear, RuleKind::soft_gaussian, RuleKind::fast,
    RuleKind::matrix, RuleKind::diou,        RuleKind::rotated};

// Such as "soft-linear".
const char* name_of(RuleKind kind);

// Throws std::invalid_argument, listing the names.
RuleKind find_rule_kind(std::string_view name);

inline constexpr double kDefaultSoftSigma = 0.5;
inline constexpr double kDefaultScoreFloor = 0.001;

// validate() refuses a parameter that the kind does not take.
struct Variant {
  RuleKind kind = RuleKind::greedy;
  std::optional<double> sigma{};        // soft-gaussian, 0.5; matrix, 2.
  std::optional<double> score_floor{};  // Soft and matrix: only higher scores are listed; 0.001.
  std::optional<double> beta{};         // diou, 1.
  bool linear_kernel = false;           // matrix.
  bool radians = false;                 // rotated, as are the next two.
  bool counter_clockwise = false;
  bool degrees = false;  // It states the default unit, which like() then leaves alone.

  bool is_soft() const { return kind == RuleKind::soft_linear || kind == RuleKind::soft_gaussian; }
  bool changes_scores() const { return is_soft() || kind == RuleKind::matrix; }
  bool has_threshold() const { return kind != RuleKind::soft_gaussian && kind != RuleKind::matrix; }

  // That kind, with those of these parameters that it takes.
  Variant as(RuleKind other) const;

  bool operator==(const Variant&) const = default;
};

// A variant with its defaults filled in, as plain values that a kernel can take.
template <class T>
struct TypedVariant {
  bool changes_scores() const { return Variant{kind}.changes_scores(); }

  RuleKind kind;
  bool linear_kernel;
  bool nested_boxes_overlap_fully;  // OpenCV's rotated rule.
  T score_floor;  // Only higher scores are listed. For >=, it is the next number down.
  T threshold;    // The largest value that does not suppress, for a rule that tests its own.
  double sigma;
  double beta;
  double half_turn;  // Clockwise, in the angles' unit.
};

}  // namespace nms
