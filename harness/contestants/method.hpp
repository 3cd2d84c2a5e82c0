// A built-in method or a plug-in, called in this process.
#pragma once

#include "harness/contestants/contestant.hpp"

namespace nms::harness {

class MethodContestant : public Contestant {
 public:
  explicit MethodContestant(Algorithm algorithm,
                            std::uint64_t max_workspace = kDefaultMaxWorkspace);

  std::optional<std::string> refusal(const Variant& variant) const override;
  std::optional<std::string> start(const Rule& rule) override;
  Reply ask(const TestCase& test_case, double seconds) override;
  Trial prepare(const AnyProblem& problem) override;

 private:
  Algorithm algorithm_;
  std::uint64_t max_workspace_;  // For ask().
};

Contestants method_contestants(std::span<const Algorithm> algorithms);

}  // namespace nms::harness
