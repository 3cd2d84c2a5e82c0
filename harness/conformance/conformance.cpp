#include "harness/conformance/conformance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "datasets/input_error.hpp"
#include "harness/checking/checker.hpp"
#include "harness/conformance/examiner.hpp"
#include "harness/conformance/fresh_cases.hpp"
#include "harness/conformance/inference.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

// Give up on an implementation that fails this many cases without answering any.
constexpr int kCasesBeforeGivingUp = 8;

// Failures with the same symptom are reported as one finding.
struct Symptom {
  std::string name;
  std::string detail;

  bool operator==(const Symptom&) const = default;
};

const Symptom kRaceSymptom{kRace, "the same input gets different answers"};
const Symptom kUnnamedSymptom{kUnnamedFault, "no known one accounts for these answers"};
const Symptom kRoundingSymptom{kOwnRounding, "its arithmetic rounds in a way of its own"};

Symptom symptom_of_no_answer(Reply::Kind kind) {
  if (kind == Reply::Kind::crash) return {"crash", "it dies of a signal"};
  if (kind == Reply::Kind::hang) return {"hang", "it does not end in time (--timeout)"};
  if (kind == Reply::Kind::garbled)
    return {"unreadable output", "it must print only the kept rows"};
  return {"error", "it fails on a valid input"};
}

std::optional<double> only_threshold_of(const std::vector<Case>& cases) {
  const auto threshold = [](const Case& one) { return one.test_case.rule.iou_threshold; };
  if (cases.empty() ||
      std::ranges::adjacent_find(cases, std::not_equal_to(), threshold) != cases.end()) {
    return std::nullopt;
  }
  return threshold(cases[0]);
}

struct Observation {
  const Case* source;
  Reply reply;
  bool is_unstable = false;
  bool is_harmless = false;
  bool is_side_effect = false;
};

class Session {
 public:
  Session(Contestant& contestant, std::vector<Case> cases, const ConformOptions& options)
      : options_(options),
        examiner_(contestant, options.expected, options.seconds_per_call),
        cases_(std::move(cases)) {}

  Conformance run() {
    run_cases();
    if (!failures_.empty()) {
      options_.tell("Looking for the causes");
      ask_fresh_cases();
      result_.model = infer_model(evidence_);
      repeat_the_unexplained(std::min(options_.repeats, 1));
      const auto is_unstable = [](const Observation& seen) { return seen.is_unstable; };
      if (std::any_of(failures_.begin(), failures_.end(), is_unstable))
        repeat_the_unexplained(options_.repeats);
    }
    for (const auto& [symptom, failures] : by_symptom()) add_finding(symptom, failures);
    result_.has_classes = examiner_.has_classes();
    result_.has_images = examiner_.has_images();
    if (skipped_data_ && result_.passes(options_.lenient))
      throw std::invalid_argument(*skipped_data_);
    if (result_.passed == 0 && failures_.empty())
      throw std::invalid_argument("no case could run, since " + result_.skips.at(0));
    result_.ignored = examiner_.ignored();
    result_.failed_on = examiner_.failed_on();
    result_.only_threshold = only_threshold_of(cases_);
    result_.failed = static_cast<int>(failures_.size());
    result_.calls = examiner_.calls();
    return std::move(result_);
  }

 private:
  using Observations = std::vector<Observation*>;
  using Groups = std::vector<std::pair<Symptom, Observations>>;

  void run_cases() {
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      if (std::ssize(failures_) >= kCasesBeforeGivingUp && !examiner_.has_answered()) {
        result_.skips.emplace_back("it has answered nothing");
        continue;
      }
      if (i % 25 == 0) options_.tell(fmt::format("Case {} of {}", i + 1, cases_.size()));
      cases_[i].test_case = examiner_.adapted(std::move(cases_[i].test_case));
      run_case(cases_[i]);
    }
  }

  void run_case(const Case& one) {
    Observation seen{&one, examiner_.ask(one.test_case)};
    if (seen.reply.kind == Reply::Kind::skipped) {
      if (one.is_users) {
        skipped_data_ =
            fmt::format("--data {} could not run, since {}", one.name, seen.reply.cause);
      }
      return result_.skips.push_back(seen.reply.cause);
    }
    if (one.may_race) repeat(seen, options_.repeats);
    if (seen.reply.answered()) {
      const Verdict verdict = verdict_on(one.test_case, seen.reply.answer);
      if (!seen.is_unstable) evidence_.push_back({&one.test_case, seen.reply.answer.rows});
      seen.is_harmless = verdict != Verdict::fault;
      if (verdict == Verdict::right) {
        ++result_.passed;
        return;
      }
    }
    failures_.push_back(std::move(seen));
  }

  // They count only as evidence for or against a cause.
  void ask_fresh_cases() {
    const auto has_rows = [](const Observation& seen) { return seen.reply.answered(); };
    if (std::ranges::none_of(failures_, has_rows)) return;
    std::int32_t max_rows = 0;
    for (const Evidence& one : evidence_) max_rows = std::max(max_rows, one.test_case->set.size());
    fresh_ = fresh_cases(options_.expected, only_threshold_of(cases_), max_rows);
    for (TestCase& one : fresh_) {
      one = examiner_.adapted(std::move(one));
      if (Reply reply = examiner_.ask(one); reply.answered())
        evidence_.push_back({&one, std::move(reply.answer.rows), true});
    }
  }

  // Reruns a case to detect a race, and keeps the worst reply.
  void repeat(Observation& seen, int times) {
    const TestCase& test_case = seen.source->test_case;
    for (int time = 0; time < times && seen.reply.answered(); ++time) {
      Reply again = examiner_.ask(test_case);
      if (again.answered() && again.answer.rows == seen.reply.answer.rows) continue;
      seen.is_unstable = again.answered();
      if (!again.answered() ||
          verdict_on(test_case, again.answer) > verdict_on(test_case, seen.reply.answer)) {
        seen.reply = std::move(again);
      }
    }
  }

  // A failure that the model does not explain may be a race that has so far gone only one way.
  void repeat_the_unexplained(int times) {
    for (Observation& seen : failures_) {
      const TestCase& test_case = seen.source->test_case;
      if (seen.is_unstable || !seen.reply.answered() ||
          answer_of(result_.model, test_case) == seen.reply.answer.rows)
        continue;
      repeat(seen, times);
      seen.is_harmless =
          seen.reply.answered() && verdict_on(test_case, seen.reply.answer) != Verdict::fault;
    }
  }

  // Empty for the right answer.
  std::vector<Symptom> symptoms_of(const TestCase& test_case, const Reply& reply) const {
    if (reply.kind == Reply::Kind::skipped) return {};
    if (!reply.answered()) return {symptom_of_no_answer(reply.kind)};
    if (!fault_in(test_case, reply.answer)) return {};
    if (reply.answer.rows == right_answer(test_case)) return {kUnnamedSymptom};
    const Model& model = result_.model;
    std::vector<Symptom> symptoms;
    if (answer_of(model, test_case) == reply.answer.rows) {
      for (const Deviation& deviation : model) {
        if (answer_of(without(model, deviation.name), test_case) == reply.answer.rows) continue;
        symptoms.push_back({deviation.name, deviation.detail});
      }
      if (symptoms.empty()) symptoms.push_back({model[0].name, model[0].detail});
      return symptoms;
    }
    const Verdict verdict =
        std::min(verdict_on(test_case, reply.answer),
                 verdict_on(behaviour_of(model, test_case).test_case, reply.answer));
    if (verdict == Verdict::fault) return {kUnnamedSymptom};
    if (verdict == Verdict::tie_order || verdict == Verdict::tie_order_and_rounding) {
      return {{kLooseTies, "equal scores rank in no fixed order, as after an unstable sort"}};
    }
    return {kRoundingSymptom};
  }

  static Groups::iterator group_of(Groups& groups, const Symptom& symptom) {
    return std::find_if(groups.begin(), groups.end(),
                        [&](const auto& entry) { return entry.first == symptom; });
  }

  Groups by_symptom() {
    Groups groups;
    for (Observation& seen : failures_) {
      const TestCase& test_case = seen.source->test_case;
      for (const Symptom& symptom :
           seen.is_unstable ? std::vector{kRaceSymptom} : symptoms_of(test_case, seen.reply)) {
        auto group = group_of(groups, symptom);
        if (group == groups.end()) group = groups.insert(group, {symptom, {}});
        group->second.push_back(&seen);
      }
    }
    // When all pairs are at the threshold, most faults look like rounding. Blame the unnamed fault.
    const auto unnamed = group_of(groups, kUnnamedSymptom);
    const auto rounding = group_of(groups, kRoundingSymptom);
    if (unnamed != groups.end() && rounding != groups.end()) {
      for (Observation* seen : rounding->second) {
        seen->is_side_effect = true;
        unnamed->second.push_back(seen);
      }
      groups.erase(rounding);
    }
    return groups;
  }

  std::optional<Reply> retry(const Symptom& symptom, const TestCase& test_case, bool needs_fault) {
    const Case one{"", "", test_case};
    Observation seen{&one, examiner_.ask(test_case)};
    if (symptom == kRaceSymptom) {
      repeat(seen, options_.repeats);
      if (!seen.is_unstable) return std::nullopt;
    } else {
      const std::vector<Symptom> symptoms = symptoms_of(test_case, seen.reply);
      if (std::count(symptoms.begin(), symptoms.end(), symptom) == 0) return std::nullopt;
    }
    if (needs_fault && seen.reply.answered() &&
        verdict_on(test_case, seen.reply.answer) != Verdict::fault) {
      return std::nullopt;
    }
    return seen.reply;
  }

  // Picks the example to shrink. It prefers, in order: a failure that fails the run, one from the
  // user's data, one that is more than tie order or rounding, and the smallest non-empty one.
  void add_finding(const Symptom& symptom, Observations failures) {
    const auto unfitness = [&](const Observation* seen) {
      const std::int32_t rows = seen->source->test_case.set.size();
      return std::tuple(seen->is_side_effect, options_.lenient && seen->is_harmless,
                        !seen->source->is_users, seen->is_harmless, rows == 0, rows);
    };
    std::stable_sort(failures.begin(), failures.end(),
                     [&](auto* a, auto* b) { return unfitness(a) < unfitness(b); });
    const Observation& first = *failures[0];
    const TestCase& test_case = first.source->test_case;
    options_.tell(fmt::format("Shrinking {}: {}",
                              reports::count_text(test_case.set.size(), "box", "boxes"),
                              symptom.name));
    const auto again = [&](const TestCase& smaller) {
      return retry(symptom, smaller, !first.is_harmless);
    };
    Finding finding{symptom.name,
                    symptom.detail,
                    true,
                    {},
                    test_case.set.size(),
                    shrink({test_case, first.reply}, again, options_.seconds_per_shrink)};
    for (const Observation* seen : failures) {
      finding.is_harmless &= seen->is_harmless;
      finding.cases.push_back(seen->source->name);
    }
    result_.findings.push_back(std::move(finding));
  }

  const ConformOptions& options_;
  Examiner examiner_;
  std::vector<Case> cases_;
  std::vector<TestCase> fresh_;
  std::vector<Evidence> evidence_;
  std::vector<Observation> failures_;
  std::optional<std::string> skipped_data_;
  Conformance result_;
};

// If the user's data has several classes or images, the implementation must support them.
void require_support_for(const Case& one, Contestant::Traits& traits) {
  std::vector<std::string> lacking;
  const auto hold = [&](const char* name, const Rows& ids, std::optional<bool>& ability) {
    if (std::ranges::adjacent_find(ids, std::not_equal_to()) == ids.end()) return;
    if (ability == false) lacking.emplace_back(name);
    ability = true;
  };
  hold("classes", one.test_case.set.classes, traits.has_classes);
  hold("batches", one.test_case.set.images, traits.has_images);
  if (lacking.empty()) return;
  datasets::refuse(
      "{} has {}, which the implementation does not take; give --without {} to leave them out",
      one.name, reports::list_text(lacking), fmt::join(lacking, ","));
}

// A Python function takes one image at a time, so each image of the user's data is a case.
std::vector<Case> one_image_each(std::vector<Case> cases) {
  std::vector<Case> split;
  for (Case& one : cases) {
    std::map<std::int32_t, Rows> images;
    for (std::int32_t row = 0; one.is_users && row < one.test_case.set.size(); ++row)
      images[one.test_case.set.view().image_of(row)].push_back(row);
    if (images.size() <= 1) {
      split.push_back(std::move(one));
      continue;
    }
    for (const auto& [image, rows] : images) {
      split.push_back({fmt::format("{}, image {}", one.name, image), one.why,
                       one.test_case.with_rows(rows), one.may_race, true});
    }
  }
  return split;
}

}  // namespace

bool Conformance::passes(bool lenient) const {
  return std::all_of(findings.begin(), findings.end(),
                     [=](const Finding& finding) { return lenient && finding.is_harmless; });
}

Conformance conform(Contestant& contestant, std::vector<Case> cases,
                    const ConformOptions& options) {
  if (contestant.is_in_python()) cases = one_image_each(std::move(cases));
  for (const Case& one : cases) {
    if (one.is_users) require_support_for(one, contestant.traits);
  }
  return Session(contestant, std::move(cases), options).run();
}

}  // namespace nms::harness
