#include "harness/conformance/conformance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "datasets/input_error.hpp"
#include "harness/conformance/examiner.hpp"
#include "harness/conformance/fresh_cases.hpp"
#include "harness/conformance/inference.hpp"
#include "harness/conformance/triggers.hpp"
#include "harness/diagnosis/deviations.hpp"
#include "harness/diagnosis/matching.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

// Give up on an implementation that fails this many cases without answering any.
constexpr int kCasesBeforeGivingUp = 8;

std::optional<double> only_threshold_of(const std::vector<Case>& cases) {
  const auto threshold = [](const Case& one) { return one.test_case.rule.iou_threshold; };
  if (cases.empty() || !cases[0].test_case.rule.variant.has_threshold() ||
      std::ranges::adjacent_find(cases, std::not_equal_to(), threshold) != cases.end()) {
    return std::nullopt;
  }
  return threshold(cases[0]);
}

// Whether two answers to one input are the same in all that is judged.
bool are_alike(const TestCase& test_case, const Answer& one, const Answer& other) {
  if (one == other) return true;
  const bool has_same_rows =
      counts_order(test_case, one) ? one.rows == other.rows : are_same_rows(one.rows, other.rows);
  return has_same_rows &&
         lenient_verdict_on(test_case, one) == lenient_verdict_on(test_case, other);
}

struct Observation {
  const Case* source;
  Reply reply;
  bool is_unstable = false;
  bool is_harmless = false;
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
    Groups groups = by_symptom();
    // A fault that also shows on ordinary boxes is not set off by a kind of box.
    const auto is_open = [&](const auto& group) {
      return group.first.name != kImpreciseScores &&
             is_unexplained(group.first, options_.expected.rule);
    };
    const auto names_a_trigger = [](const auto& group) { return is_trigger(group.first); };
    if (std::ranges::any_of(groups, is_open) && std::ranges::any_of(groups, names_a_trigger)) {
      names_triggers_ = false;
      groups = by_symptom();
    }
    for (const auto& [symptom, failures] : groups) add_finding(symptom, failures);
    result_.is_only_misordered = is_only_misordered();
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
  struct Member {
    const Observation* seen;
    bool is_side_effect = false;  // It shows another symptom, which is blamed on the group's.
  };
  using Members = std::vector<Member>;
  using Groups = std::vector<std::pair<Symptom, Members>>;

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
      const Verdict verdict = lenient_verdict_on(one.test_case, seen.reply.answer);
      if (!seen.is_unstable) evidence_.push_back({&one.test_case, seen.reply.answer});
      result_.has_scores |= !seen.reply.answer.scores.empty();
      if (!counts_order(one.test_case, seen.reply.answer)) result_.has_order = false;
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
        evidence_.push_back({&one, std::move(reply.answer), true});
    }
  }

  // Reruns a case to detect a race, and keeps the worst reply.
  void repeat(Observation& seen, int times) {
    const TestCase& test_case = seen.source->test_case;
    for (int time = 0; time < times && seen.reply.answered(); ++time) {
      Reply again = examiner_.ask(test_case);
      if (again.answered() && are_alike(test_case, again.answer, seen.reply.answer)) continue;
      seen.is_unstable = again.answered();
      if (!again.answered() || lenient_verdict_on(test_case, again.answer) >
                                   lenient_verdict_on(test_case, seen.reply.answer)) {
        seen.reply = std::move(again);
      }
    }
  }

  // A failure that the model does not explain may be a race that has so far gone only one way.
  void repeat_the_unexplained(int times) {
    for (Observation& seen : failures_) {
      const TestCase& test_case = seen.source->test_case;
      if (seen.is_unstable || !seen.reply.answered() ||
          reproduces(result_.model, test_case, seen.reply.answer))
        continue;
      repeat(seen, times);
      seen.is_harmless = seen.reply.answered() &&
                         lenient_verdict_on(test_case, seen.reply.answer) != Verdict::fault;
    }
  }

  bool is_answered_as_modelled(const TestCase& test_case) {
    if (!is_answerable(test_case)) return false;
    const Reply reply = examiner_.ask(test_case);
    return reply.answered() &&
           verdict_under(result_.model, test_case, reply.answer) != Verdict::fault;
  }

  // Under Fast and Matrix NMS, an answer does not reveal the order in which its ties were ranked.
  // So the implementation is asked again without them. A few rows are judged as they are, since a
  // fault such as needing a strictly better rival would vanish with the ties too.
  bool fails_only_on_ties(const TestCase& test_case) {
    constexpr std::int32_t kFewRows = 10;
    if (test_case.rule.variant.policy() == Policy::greedy || test_case.set.size() <= kFewRows)
      return false;
    const std::optional<TestCase> untied = without_ties(test_case);
    return untied && is_answered_as_modelled(*untied);
  }

  std::vector<Symptom> symptoms_in(const TestCase& test_case, const Reply& reply) {
    std::vector<Symptom> symptoms = symptoms_of(result_.model, test_case, reply);
    if (symptoms.size() != 1 || !is_unexplained(symptoms[0], test_case.rule)) return symptoms;
    if (fails_only_on_ties(test_case)) return {kLooseTiesSymptom};
    if (!names_triggers_ || symptoms[0].name == kImpreciseScores) return symptoms;
    for (const auto& [symptom, without_it] : triggers_in(test_case)) {
      if (without_it.set.size() == 0 || is_answered_as_modelled(without_it)) return {symptom};
    }
    return symptoms;
  }

  // Failing on no rows is a fault of its own, unless other inputs fail in the same words.
  bool fails_only_for_being_empty(const Observation& seen) const {
    return seen.source->test_case.set.size() == 0 && seen.reply.kind == Reply::Kind::error &&
           std::ranges::count(failures_, seen.reply.cause,
                              [](const Observation& other) { return other.reply.cause; }) == 1;
  }

  std::vector<Symptom> symptoms_in(const Observation& seen) {
    if (seen.is_unstable) return {kRaceSymptom};
    if (fails_only_for_being_empty(seen)) return {{"error", "it fails on an input without rows"}};
    return symptoms_in(seen.source->test_case, seen.reply);
  }

  bool is_only_misordered() const {
    const auto passes = [&](const Observation& seen) {
      TestCase test_case = seen.source->test_case;
      test_case.any_order = true;
      const Verdict most = options_.lenient ? Verdict::tie_order_and_rounding : Verdict::right;
      return seen.reply.answered() && lenient_verdict_on(test_case, seen.reply.answer) <= most;
    };
    const auto is_of_order = [](const Finding& finding) { return finding.name == kOutputOrder; };
    return std::ranges::any_of(result_.findings, is_of_order) &&
           std::ranges::all_of(failures_, passes);
  }

  // Moves the failures of each symptom called `name` to `cause`, if that has any of its own.
  static void blame_on(const Symptom& cause, const char* name, Groups& groups) {
    const auto into = std::ranges::find(groups, cause, &Groups::value_type::first);
    if (into == groups.end()) return;
    for (auto& [symptom, failures] : groups) {
      if (symptom.name != name) continue;
      for (const Member& member : failures) into->second.push_back({member.seen, true});
    }
    std::erase_if(groups, [&](const auto& group) { return group.first.name == name; });
  }

  Groups by_symptom() {
    Groups groups;
    for (Observation& seen : failures_) {
      const std::vector<Symptom> symptoms = symptoms_in(seen);
      // No checker can tell every tie order of the other policies, so the diagnosis decides.
      if (seen.source->test_case.rule.variant.policy() != Policy::greedy && symptoms.size() == 1)
        seen.is_harmless |= symptoms[0].name == kTieOrder || symptoms[0].name == kLooseTies;
      for (const Symptom& symptom : symptoms) {
        auto group = std::ranges::find(groups, symptom, &Groups::value_type::first);
        if (group == groups.end()) group = groups.insert(group, {symptom, {}});
        group->second.push_back({&seen});
      }
    }
    // When all pairs are at the threshold, most faults look like rounding.
    blame_on(kUnnamedSymptom, kOwnRounding, groups);
    // An unstable sort has a fixed order on short lists.
    blame_on(kLooseTiesSymptom, kTieOrder, groups);
    return groups;
  }

  std::optional<Reply> retry(const Symptom& symptom, const TestCase& test_case, bool needs_fault) {
    const Case one{"", "", test_case};
    Observation seen{&one, examiner_.ask(test_case)};
    if (symptom == kRaceSymptom) {
      repeat(seen, options_.repeats);
      if (!seen.is_unstable) return std::nullopt;
    } else {
      const std::vector<Symptom> symptoms = symptoms_in(test_case, seen.reply);
      if (std::count(symptoms.begin(), symptoms.end(), symptom) == 0) return std::nullopt;
    }
    if (needs_fault && seen.reply.answered() &&
        lenient_verdict_on(test_case, seen.reply.answer) != Verdict::fault) {
      return std::nullopt;
    }
    return seen.reply;
  }

  // Picks the example to shrink. It prefers, in order: a failure that fails the run, one from the
  // user's data, one that is more than tie order or rounding, and the smallest non-empty one.
  void add_finding(const Symptom& symptom, Members failures) {
    const auto unfitness = [&](const Member& member) {
      const Observation* const seen = member.seen;
      const std::int32_t rows = seen->source->test_case.set.size();
      return std::tuple(member.is_side_effect, options_.lenient && seen->is_harmless,
                        !seen->source->is_users, seen->is_harmless, rows == 0, rows);
    };
    std::ranges::stable_sort(failures, {}, unfitness);
    const Observation& first = *failures[0].seen;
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
    for (const auto& [seen, is_side_effect] : failures) {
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
  bool names_triggers_ = true;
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
