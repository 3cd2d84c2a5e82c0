#include "harness/conformance/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <regex>

#include "algorithms/convention.hpp"
#include "harness/checking/hashes.hpp"
#include "harness/diagnosis/difference.hpp"
#include "harness/diagnosis/explanation.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

using reports::count_text;
using reports::printable;

constexpr std::int32_t kMaxRowsShown = 12;

bool has_finding(const Conformance& result, std::string_view name) {
  return std::any_of(result.findings.begin(), result.findings.end(),
                     [&](const Finding& finding) { return finding.name == name; });
}

// Such as "--top-k 5000", with a space before each.
std::string limits_text(const Rule& rule) {
  std::string text;
  if (rule.score_min) text += fmt::format(" --score-min {}", *rule.score_min);
  if (rule.top_k) text += fmt::format(" --top-k {}", *rule.top_k);
  if (rule.max_per_class) text += fmt::format(" --max-per-class {}", *rule.max_per_class);
  if (rule.max_out) text += fmt::format(" --max-out {}", *rule.max_out);
  return text;
}

std::string libraries_like(const TestCase& own, bool has_classes) {
  const auto key = [](const Rule& of) {
    const Convention& part = of.convention;
    return std::tuple(part.suppress_at_threshold, part.plus_one, part.overlap,
                      part.double_threshold, part.higher_row_first, part.repair_corners,
                      limits_text(of));
  };
  std::vector<std::string_view> names;
  for (const Profile& profile : profiles()) {
    if (has_classes && profile.rule.class_shift.has_value() != own.shift.has_value()) continue;
    if (key(profile.rule) == key(own.rule)) names.push_back(profile.name);
  }
  return names.empty() ? ""
                       : fmt::format("That is the rule of --like {}.\n", fmt::join(names, ", "));
}

std::string arithmetic_text(const Conformance& result, const Behaviour& own) {
  constexpr std::array kTypes = {"float16", "float32", "float64"};
  const FloatType type = own.arithmetic.type.value_or(own.test_case.type);
  std::string text = kTypes.at(static_cast<std::size_t>(type));
  if (has(result.model, "fused multiply-add")) text += ", fused";
  if (own.test_case.rule.convention.double_threshold) text += ", against an unrounded threshold";
  return has_finding(result, kOwnRounding) ? text + ", rounded in its own way" : text;
}

std::string conventions_text(const Conformance& result, const TestCase& expected) {
  const Behaviour own = behaviour_of(result.model, expected);
  const Rule& rule = own.test_case.rule;
  const Convention& convention = rule.convention;
  constexpr std::array kTests = {"I / U {} t", "I {} t U", "OpenCV's overlap {} t"};
  std::string text = has_finding(result, kUnnamedFault) || has_finding(result, kRace)
                         ? "The implementation's conventions, as far as its faults reveal them:\n"
                         : "The implementation's conventions:\n";
  const auto line = [&](const char* part, const std::string& choice) {
    text += fmt::format("  {:<18}{}\n", part, choice);
  };
  line("suppresses when",
       fmt::format(fmt::runtime(kTests.at(static_cast<std::size_t>(convention.overlap))),
                   convention.suppress_at_threshold ? ">=" : ">"));
  line("a side is", convention.plus_one ? "x2 - x1 + 1" : "x2 - x1");
  const char* ties = convention.higher_row_first ? "higher row first" : "lower row first";
  line("equal scores", has_finding(result, kLooseTies) ? "in no fixed order" : ties);
  line("flipped corners", convention.repair_corners ? "repaired" : "taken as given");
  line("arithmetic", arithmetic_text(result, own));
  line("filters and caps", limits_text(rule).empty() ? "none" : limits_text(rule).substr(1));
  const char* classes = own.test_case.shift ? "by offsets" : rule.agnostic ? "ignored" : "compared";
  const auto ability = [&](const char* name, bool is_tested, const char* manner) {
    const bool fails = std::ranges::count(result.failed_on, name) > 0;
    line(name, fails ? "cause a failure" : is_tested ? manner : "not tested");
  };
  ability("classes", result.has_classes, classes);
  ability("batches", result.has_images,
          has(result.model, "images ignored") ? "ignored" : "supported");
  const bool is_all_convention =
      std::all_of(result.findings.begin(), result.findings.end(), [&](const Finding& finding) {
        return std::any_of(result.model.begin(), result.model.end(), [&](const Deviation& known) {
          return known.name == finding.name && known.kind != Deviation::Kind::fault;
        });
      });
  return is_all_convention && own.test_case.type == expected.type
             ? text + libraries_like(own.test_case, result.has_classes)
             : text;
}

std::string rows_text(const Rows& rows) {
  const std::size_t shown = std::min<std::size_t>(rows.size(), kMaxRowsShown);
  return fmt::format("[{}{}]", fmt::join(rows.begin(), rows.begin() + shown, ", "),
                     shown < rows.size() ? ", ..." : "");
}

// On a few boxes a known fault may match by chance, so the text offers it only as a hint.
std::string resemblance_text(const TestCase& test_case, const Rows& answer) {
  std::vector<std::string> names;
  for (const Model& model : explain(test_case, answer).models) {
    if (model.back().kind != Deviation::Kind::fitted) names.push_back(names_of(model));
  }
  return names.empty()
             ? ""
             : fmt::format("On these boxes alone it resembles: {}.\n", fmt::join(names, "; "));
}

std::string outcome_text(const Finding& finding) {
  const auto& [test_case, reply] = finding.example;
  if (!reply.answered()) return fmt::format("The implementation {}.\n", printable(reply.cause));
  const Rows right = right_answer(test_case);
  const Difference difference = find_difference(test_case, right, reply.answer.rows);
  std::string text = test_case.set.size() > kMaxRowsShown
                         ? fmt::format("The answer has {}.\n", tally_text(right, reply.answer.rows))
                         : fmt::format("The rule keeps {}; the implementation keeps {}.\n",
                                       rows_text(right), rows_text(reply.answer.rows));
  text += difference.what + "\n";
  if (!difference.overlap.empty()) text += difference.overlap + "\n";
  return finding.name == kUnnamedFault ? text + resemblance_text(test_case, reply.answer.rows)
                                       : text;
}

std::string finding_text(const Finding& finding, const std::string& file) {
  const TestCase& test_case = finding.example.test_case;
  const std::int32_t rows = test_case.set.size();
  std::string text = fmt::format(
      "Seen in {}, such as {}{}.\n", count_text(std::ssize(finding.cases), "case", "cases"),
      printable(finding.cases[0]), finding.is_harmless ? "; --lenient passes it" : "");
  text += fmt::format("{} at --iou {}{}{}{}:\n", count_text(rows, "box", "boxes"),
                      test_case.rule.iou_threshold, limits_text(test_case.rule),
                      rows < finding.rows_before
                          ? ", shrunk from " + reports::with_commas(finding.rows_before)
                          : "",
                      file.empty() ? "" : ", saved as " + printable(file));
  if (rows <= kMaxRowsShown) text += "\n" + csv_of(finding) + "\n";
  return text + outcome_text(finding);
}

std::string advice_text(const Conformance& result) {
  std::string text;
  if (!result.ignored.empty()) {
    text += fmt::format(
        "The implementation ignores {}. If it should support them, give --require {}.\n",
        reports::list_text(result.ignored), fmt::join(result.ignored, ","));
  }
  if (!result.failed_on.empty()) {
    text += fmt::format(
        "The implementation fails on input with {}. If it need not take them, give --without {}.\n",
        reports::list_text(result.failed_on), fmt::join(result.failed_on, ","));
  }
  return text;
}

std::string untested_text(const Conformance& result) {
  std::vector<std::string> parts;
  if (!result.has_classes) parts.emplace_back("classes");
  if (!result.has_images) parts.emplace_back("batches");
  if (result.only_threshold) {
    parts.push_back(fmt::format("any threshold but {}", *result.only_threshold));
  }
  return parts.empty() ? "" : ". Not tested: " + reports::list_text(parts);
}

std::string verdict_text(const Conformance& result, bool lenient) {
  std::string text =
      fmt::format("{}: {} of {} right, in {}", result.passes(lenient) ? "Passed" : "Failed",
                  result.passed, count_text(result.passed + result.failed, "case", "cases"),
                  count_text(result.calls, "call", "calls"));
  if (!result.findings.empty())
    text += "; " + count_text(std::ssize(result.findings), "finding", "findings");
  text += untested_text(result);
  if (result.skips.empty()) return text + ".\n";
  return text + fmt::format(". Not run: {}, the first because {}.\n",
                            count_text(std::ssize(result.skips), "case", "cases"),
                            printable(result.skips[0]));
}

}  // namespace

std::string csv_of(const Finding& finding) { return csv_of(finding.example.test_case); }

std::string file_name_of(const Finding& finding) {
  std::string name = finding.name;
  for (const auto& [sign, word] :
       {std::pair{">=", "ge"}, {">", "gt"}, {R"(\+1)", "plus-one"}, {" ", "-"}}) {
    name = std::regex_replace(name, std::regex(sign), word);
  }
  return fmt::format("{}-{}.csv", name, text_sha256(csv_of(finding)).substr(0, 6));
}

std::string summary_of(const Conformance& result, const ConformOptions& options,
                       const std::vector<std::string>& files) {
  std::string text;
  for (std::size_t i = 0; i < result.findings.size(); ++i) {
    const Finding& finding = result.findings[i];
    text += fmt::format("Finding {}, {}: {}\n{}\n", i + 1, finding.name, finding.detail,
                        finding_text(finding, i < files.size() ? files[i] : ""));
  }
  // If nearly all cases fail unexplained, the few that pass say nothing about conventions.
  if (4 * result.passed >= result.failed || !result.model.empty()) {
    text += conventions_text(result, options.expected) + "\n";
  }
  return text + advice_text(result) + verdict_text(result, options.lenient);
}

}  // namespace nms::harness
