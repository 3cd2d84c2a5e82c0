#include "python/core/quick_rules.hpp"

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "algorithms/input_checks.hpp"
#include "python/core/arguments.hpp"

namespace nms::python {
namespace {

namespace nb = nanobind;

constexpr std::size_t kMaxRememberedRules = 8;

// Such a value cannot change, and reading or comparing it runs no Python code. A list could change
// between calls, and a subclass could give another number each time.
bool is_constant(nb::handle value) {
  PyObject* const object = value.ptr();
  return value.is_none() || PyBool_Check(object) || PyLong_CheckExact(object) ||
         PyFloat_CheckExact(object) || PyUnicode_CheckExact(object);
}

// The types count too: max_out=1.0 is an error, although it equals max_out=1.
bool is_same(nb::handle constant, nb::handle value) {
  return constant.is(value) || (constant.type().is(value.type()) && constant.equal(value));
}

struct RememberedRule {
  bool is_for(double threshold, nb::handle given) const {
    if (threshold != iou_threshold || std::ssize(keywords) != PyDict_Size(given.ptr()))
      return false;
    Py_ssize_t place = 0;
    for (const auto& [key, value] : keywords) {
      PyObject* given_key = nullptr;
      PyObject* given_value = nullptr;
      PyDict_Next(given.ptr(), &place, &given_key, &given_value);
      if (!is_same(key, given_key) || !is_same(value, given_value)) return false;
    }
    return true;
  }

  double iou_threshold;
  std::vector<std::pair<nb::object, nb::object>> keywords{};
  std::optional<QuickRule> rule{};
};

std::optional<QuickRule> read_quick_rule(double iou_threshold, const nb::dict& keywords) try {
  const Options options(nb::float_(iou_threshold), keywords);
  const Rule& rule = options.rule;
  if (!options.images.is_none() || !options.algorithm.is_none() || options.threads < 1 ||
      !comes_as_boxes(rule.variant.chosen_shape()) || rule.variant.merges() || rule.class_shift ||
      (has_quirks(rule) && !rule.variant.is_plain_greedy()))
    return std::nullopt;
  return QuickRule{{TypedRule<float>(rule), TypedRule<double>(rule)},
                   rule.agnostic,
                   refuses_negative_scores(rule.variant),
                   options.threads};
} catch (const std::exception&) {
  return std::nullopt;  // The general call raises it, unless it finds a fault in the arrays first.
}

}  // namespace

const QuickRule* quick_rule(double iou_threshold, const nb::dict& keywords) {
  // The newest comes first. It is never destroyed, since the interpreter may be gone by then.
  static auto& remembered = *new std::deque<RememberedRule>;
  for (const RememberedRule& one : remembered) {
    if (one.is_for(iou_threshold, keywords)) return one.rule ? &*one.rule : nullptr;
  }
  RememberedRule read{iou_threshold};
  for (const auto& [key, value] : keywords) {
    if (!is_constant(key) || !is_constant(value)) return nullptr;
    read.keywords.emplace_back(nb::borrow(key), nb::borrow(value));
  }
  read.rule = read_quick_rule(iou_threshold, keywords);
  if (remembered.size() == kMaxRememberedRules) remembered.pop_back();
  const std::optional<QuickRule>& rule = remembered.emplace_front(std::move(read)).rule;
  return rule ? &*rule : nullptr;
}

}  // namespace nms::python
