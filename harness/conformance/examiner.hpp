// Puts test cases to a subject in the form that it takes, and within a time limit.
#pragma once

#include "harness/conformance/subject.hpp"

namespace nms::harness {

class Examiner {
 public:
  // Tries the subject to learn what it has not declared. `held_to` has no rows.
  Examiner(Subject subject, const TestCase& held_to, double seconds);

  bool has_classes() const { return subject_.has_classes.value_or(false); }
  bool has_images() const { return subject_.has_images.value_or(false); }
  bool has_answered() const { return largest_answered_ >= 0; }
  const std::vector<std::string>& ignored() const { return ignored_; }
  const std::vector<std::string>& failed_on() const { return failed_on_; }
  int calls() const { return calls_; }

  // Without the columns that the subject lacks, and with those that it insists on.
  TestCase adapted(TestCase test_case) const;

  Reply ask(const TestCase& test_case);

 private:
  enum class Reaction { unknown, heeds, ignores, fails };

  void find_needed_columns(const TestCase& probe);
  Reaction reaction_to(Rows datasets::BoxSet<double>::*column, const TestCase& probe);

  Subject subject_;
  double seconds_;
  bool needs_classes_ = false;
  bool needs_images_ = false;
  std::vector<std::string> ignored_;
  std::vector<std::string> failed_on_;
  int calls_ = 0;
  bool has_hung_ = false;
  std::int32_t largest_answered_ = -1;
  double slowest_answer_ = 0;
};

}  // namespace nms::harness
