// The conformance suite on a Python function.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "harness/conformance/summary.hpp"
#include "python/core/arguments.hpp"
#include "python/core/module.hpp"
#include "python/core/owned.hpp"
#include "python/core/sets.hpp"

namespace nms::python {
namespace {

namespace nb = nanobind;
using namespace harness;

// `ask` takes the columns and the threshold, and returns the rows or why it has none.
Reply reply_to(const TestCase& test_case, const nb::callable& ask) {
  const nb::gil_scoped_acquire locked;
  const nb::object columns = test_case.in_own_type([](const auto& set) { return columns_of(set); });
  const nb::object reply = ask(columns, test_case.rule.iou_threshold);
  if (nb::isinstance<nb::str>(reply)) return {Reply::Kind::error, {}, nb::cast<std::string>(reply)};
  return {.rows = nb::cast<Rows>(reply)};
}

nb::object check(const nb::callable& ask, bool has_classes, const nb::dict& rule,
                 const nb::dict& given, nb::handle kind, const nb::dict& own_sets) {
  const nb::object threshold = given["iou_threshold"];
  const bool is_wide = nb::cast<bool>(given["is_wide"]);
  ConformOptions options{
      .expected =
          {{},
           Options(threshold.is_none() ? nb::float_(Rule().iou_threshold) : threshold, rule).rule,
           is_wide ? FloatType::f64 : FloatType::f32},
      .seconds_per_shrink = number_of("shrink_seconds", given["shrink_seconds"]),
      .repeats = integer_of("repeats", given["repeats"]),
      .lenient = nb::cast<bool>(given["lenient"])};
  options.expected.shift = take_class_shift(options.expected.rule);
  std::vector<Case> cases =
      build_suite({.expected = options.expected,
                   .has_one_threshold = !threshold.is_none(),
                   .seed = nb::cast<std::uint64_t>(given["seed"]),
                   .random_cases = integer_of("random_cases", given["random_cases"]),
                   .most_boxes = integer_of("max_boxes", given["max_boxes"])});
  for (const auto& [name, columns] : own_sets) {
    const auto test_case = [&](const auto& set) {
      return is_wide ? test_case_of(converted<double>(set), options.expected.rule)
                     : test_case_of(converted<float>(set), options.expected.rule);
    };
    cases.push_back({nb::cast<std::string>(name), "",
                     std::visit(test_case, host_set(kind, nb::cast<nb::tuple>(columns))), true,
                     true});
    cases.back().test_case.shift = options.expected.shift;
  }
  const Implementation implementation{
      "", [&](const TestCase& test_case, double /*seconds*/) { return reply_to(test_case, ask); },
      has_classes, false};
  Conformance result;
  {
    const nb::gil_scoped_release unlocked;
    result = conform(implementation, std::move(cases), options);
  }
  nb::list findings;
  for (const Finding& finding : result.findings) {
    const TestCase& example = finding.example.test_case;
    findings.append(
        nb::make_tuple(finding.name, finding.detail, example.rule.iou_threshold,
                       example.in_own_type([](const auto& set) { return columns_of(set); })));
  }
  return nb::make_tuple(result.passes(options.lenient), summary_of(result, options), findings);
}

}  // namespace

void define_conformance(nb::module_& module) { module.def("check", check); }

}  // namespace nms::python
