#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "algorithms/suppress.hpp"
#include "datasets/formats/file_bytes.hpp"
#include "datasets/formats/row_list.hpp"
#include "datasets/input_error.hpp"
#include "harness/checking/checker.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/files.hpp"
#include "harness/cli/load_test_case.hpp"
#include "harness/cli/onnx_answer.hpp"
#include "harness/cli/rule_options.hpp"
#include "harness/diagnosis/difference.hpp"
#include "harness/diagnosis/explanation.hpp"
#include "harness/diagnosis/other_rules.hpp"
#include "reports/atomic_file.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

struct VerifyOptions {
  std::string data{};
  std::string keep{};
  std::optional<std::string> svg{};
  bool lenient = false;
  bool any_order = false;
  bool force = false;
  SharedOptions shared{};
};

datasets::RowList read_answer(const std::string& name, const Variant& variant) {
  std::error_code absent;
  const bool is_typed_out = name != "-" && !name.empty() &&
                            !std::filesystem::exists(name, absent) &&
                            (name.find_first_not_of("0123456789-, ") == std::string::npos ||
                             name.ends_with(']') || name.ends_with(')'));
  try {
    datasets::RowList list =
        datasets::read_row_list(is_typed_out  ? name
                                : name == "-" ? datasets::read_standard_input()
                                              : datasets::read_bytes(name),
                                variant.changes_scores(), variant.is_plain_greedy());
    for (const std::string& warning : list.warnings) warn(fmt::format("{}: {}", name, warning));
    return list;
  } catch (const std::invalid_argument& error) {
    datasets::refuse("--keep {}: {}", name, error.what());
  }
}

// `Causes` is a list of things with a name and a detail. Each list alone accounts for the answer.
template <class Causes>
void print_causes(const std::vector<Causes>& alternatives, bool is_thin,
                  const char* condition = "") {
  if (alternatives.empty()) return;
  if (is_thin || alternatives.size() > 1) {
    fmt::print("The evidence is thin, so the cause may be another. ");
  }
  fmt::print("Reproduced exactly{} by:\n", condition);
  for (const Causes& causes : alternatives) {
    if (causes.size() > 1) fmt::print("  {} together:\n", names_of(causes));
    for (const auto& part : causes)
      fmt::print("{:{}}{}: {}\n", "", causes.size() > 1 ? 4 : 2, part.name, part.detail);
  }
}

void print_explanation(const Explanation& explanation, Verdict verdict) {
  print_causes(
      explanation.models, explanation.is_thin,
      explanation.needs_own_tie_order ? ", with equal scores in the answer's own order," : "");
  if (!explanation.libraries.empty()) {
    fmt::print("It is the answer of --like {}.\n", fmt::join(explanation.libraries, ", "));
  } else if (explanation.models.empty()) {
    fmt::print("No known convention or fault reproduces this answer exactly.\n");
    if (verdict == Verdict::tie_order) fmt::print("An unstable sort would give such an order.\n");
    if (explanation.is_from_a_sample)
      fmt::print("Only the causes that helped on a sample were tried on all rows.\n");
    if (explanation.untried.empty()) return;
    fmt::print("Too slow to try on these boxes: {}.\n", fmt::join(explanation.untried, ", "));
  }
}

// On a few boxes, many measures give one answer. Otherwise five wrong scores or rows will do.
template <class T>
bool is_thin_under_other_rule(const datasets::BoxSet<T>& set, const Rule& rule, const Rows& rows,
                              const std::vector<ListedScore>& scores) {
  constexpr std::int32_t kFewBoxes = 100;
  constexpr double kClearError = 1e-3;
  if (set.size() < kFewBoxes) return true;
  const Scored<T> right = suppress_and_score(set.view(), rule);
  int wrong_scores = 0;
  for (std::size_t place = 0; place < std::min(scores.size(), right.scores.size()); ++place)
    wrong_scores += std::abs(scores[place].value - right.scores[place]) > kClearError ? 1 : 0;
  return wrong_scores < kConvincingRows && is_thin_evidence(right.rows, rows);
}

template <class T>
Exit verify_by_replay(const datasets::BoxSet<T>& set, const datasets::RowList& list,
                      const VerifyOptions& options) {
  const Rule& rule = options.shared.rule;
  const Answer answer =
      as_answer(list, sizeof(T) == sizeof(float) ? FloatType::f32 : FloatType::f64);
  const std::vector<ListedScore>& scores = answer.scores;
  const std::string name = name_of(rule.variant);
  const Ordering ordering = options.any_order ? Ordering::any : Ordering::exact;
  Checker<T> checker(set, rule, CheckBy::tuned);
  if (const auto fault = checker.fault_in(answer, ordering)) {
    if (checker.verdict_on(answer, ordering) == Verdict::tie_order) {
      fmt::print(
          "Differs only in tie order, which --lenient passes.\nUnder the {} rule's order: {}.\n",
          name, *fault);
      return options.lenient ? Exit::fine : Exit::wrong_answer;
    }
    fmt::print("Wrong under the {} rule: {}.\n", name, *fault);
    std::fflush(stdout);
    const auto causes = causes_of<T>(set, rule, answer.rows, scores, options.any_order);
    if (causes.empty()) {
      fmt::print(
          "No known convention or fault reproduces this answer.{}\n",
          set.size() > kRowsForPairsOfCauses ? " On so many rows, no combination was tried." : "");
    } else {
      print_causes(causes, is_thin_under_other_rule(set, rule, answer.rows, scores));
    }
    return Exit::wrong_answer;
  }
  fmt::print("Right: the {} rule keeps these {} of {}{}.\n", name,
             reports::with_commas(std::ssize(answer.rows)),
             reports::count_text(set.size(), "row", "rows"),
             scores.empty() ? "" : ", with these scores");
  return Exit::fine;
}

Exit verify_variant(const VerifyOptions& options) {
  if (options.svg)
    throw std::invalid_argument("--svg draws differences only for greedy NMS on axis-aligned IoU");
  const datasets::RowList answer = read_answer(options.keep, options.shared.rule.variant);
  return std::visit([&](const auto& set) { return verify_by_replay(set, answer, options); },
                    load_any_set(options.data, options.shared));
}

Exit verify(const VerifyOptions& options) {
  validate(options.shared.rule);
  if (!options.shared.rule.variant.is_plain_greedy()) return verify_variant(options);
  std::vector<std::string> inputs = extra_inputs(options.shared);
  inputs.insert(inputs.end(), {options.data, options.keep});
  require_safe_outputs({{options.svg, OutputKind::drawing}}, inputs, options.force);
  const datasets::RowList list = read_answer(options.keep, options.shared.rule.variant);
  const auto [test_case, names] = load_test_case(options.data, options.shared);
  Rows answer = rows_meant_by(list, test_case, names, options.shared.reading.multi_label);
  if (options.any_order) sort_by_rank(ranked_rows(test_case), answer);

  const Rows right = right_answer(test_case);
  if (answer == right) {
    const std::string text = fmt::format("Right: the rule keeps these {} of {}.",
                                         reports::with_commas(std::ssize(right)),
                                         reports::count_text(test_case.set.size(), "row", "rows"));
    if (options.svg) reports::write_atomically(*options.svg, svg_of({text}, test_case));
    fmt::print("{}\n", text);
    return Exit::fine;
  }

  const Verdict verdict = verdict_on(test_case, {answer});
  const Difference difference = find_difference(test_case, right, answer);
  if (options.svg) reports::write_atomically(*options.svg, svg_of(difference, test_case));
  if (verdict == Verdict::fault) {
    fmt::print("Wrong: a real fault.\n");
  } else {
    fmt::print("Differs only in {}, which --lenient passes.\n", name_of(verdict));
  }
  fmt::print("The answer has {}.\n\n{}\n", tally_text(right, answer),
             text_of(difference, test_case, names));
  std::fflush(stdout);  // The search takes seconds on a large set.
  print_explanation(explain(test_case, answer, options.any_order), verdict);
  return options.lenient && verdict != Verdict::fault ? Exit::fine : Exit::wrong_answer;
}

}  // namespace

Action define_verify(CLI::App& command) {
  const auto options = std::make_shared<VerifyOptions>();
  command.add_option("FILE", options->data, "A file of boxes, or the name of a data set")
      ->transform(typed_set_name)
      ->required();
  command
      .add_option("--keep", options->keep,
                  "The answer: a file of row numbers from 0, in output order, or the list itself")
      ->type_name("LIST")
      ->required();
  command.add_flag("--lenient", options->lenient,
                   "Pass an answer that differs only in tie order or rounding at the threshold");
  command.add_flag("--any-order", options->any_order, "Judge which rows are kept, not their order");
  command.add_option("--svg", options->svg, "Draw the first difference")->type_name("FILE");
  command.add_flag("--force", options->force, kForceHelp);
  add_shared_options(command, options->shared);
  add_variant_options(command, options->shared);
  return [options](const Invocation& /*invocation*/) { return verify(*options); };
}

}  // namespace nms::harness
