// Calls the implementation under test, with the columns that it supports and under a timeout.
#pragma once

#include "harness/contestants/contestant.hpp"

namespace nms::harness {

class Examiner {
 public:
  // Probes for the class and image support that `contestant` does not declare. `expected` has
  // no rows.
  Examiner(Contestant& contestant, const TestCase& expected, double seconds);

  bool has_classes() const { return contestant_.traits.has_classes.value_or(false); }
  bool has_images() const { return contestant_.traits.has_images.value_or(false); }
  bool has_answered() const { return largest_answered_ >= 0; }
  const std::vector<std::string>& ignored() const { return ignored_; }
  const std::vector<std::string>& failed_on() const { return failed_on_; }
  int calls() const { return calls_; }

  // Drops the columns that the implementation does not support, and adds those that it requires.
  TestCase adapted(TestCase test_case) const;

  Reply ask(const TestCase& test_case);

 private:
  enum class Reaction { unknown, uses, ignores, fails };

  void find_needed_columns(const TestCase& probe);
  Reaction reaction_to(Rows datasets::BoxSet<double>::*column, const TestCase& probe);

  Contestant& contestant_;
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
