// The gate's sequential test: it alternates the two sides, and gathers more while in doubt.
#pragma once

#include <array>
#include <functional>
#include <string>

#include "harness/gate/sides.hpp"
#include "harness/running/record.hpp"
#include "reports/gate/comparison.hpp"

namespace nms::harness {

// Every comparison is another chance of a false alarm, and half of its risk lies on the slower
// side: 0.5% + 0.2% + 0.2% in all. Each has twice the rounds of the one before.
inline constexpr std::array kLookRisks = {0.01, 0.004, 0.004};
inline constexpr int kMaxFirstRounds = reports::kMaxProcesses >> (kLookRisks.size() - 1);

class Rounds {
 public:
  using Warn = std::function<void(const std::string&)>;

  // Each process's report goes to its side's record, which the caller closes.
  Rounds(Sides sides, std::array<Record, 2>& records, Launcher& launcher, Warn warn);

  // Throws std::invalid_argument if the sides have no answer in common. Sets `options.risk` itself.
  reports::Comparison decide(int first_rounds, reports::GateOptions options);

 private:
  void run_round();
  reports::Comparison compare(const reports::GateOptions& options) const;

  Sides sides_;
  std::array<Record, 2>& records_;
  Launcher& launcher_;
  Warn warn_;
  int done_ = 0;
};

}  // namespace nms::harness
