// Runs the conformance suite on an implementation, and groups its failures by cause into findings.
#pragma once

#include "harness/conformance/shrink.hpp"
#include "harness/conformance/suite.hpp"
#include "harness/conformance/symptoms.hpp"

namespace nms::harness {

struct ConformOptions {
  TestCase expected{};  // The rule and precision to test against. It has no rows.
  double seconds_per_call = 10;
  double seconds_per_shrink = 20;
  int repeats = 4;
  bool lenient = false;
  std::function<void(const std::string&)> tell = [](const std::string& /*progress*/) {};
};

struct Finding {
  std::string name;
  std::string detail;
  bool is_harmless;                // Each of its failures is only tie order or rounding.
  std::vector<std::string> cases;  // The example comes from the first.
  std::int32_t rows_before;
  Failure example;
};

struct Conformance {
  bool has_classes = false;
  bool has_images = false;
  // Which of "classes" and "batches" the implementation ignores, and which make it fail.
  std::vector<std::string> ignored{};
  std::vector<std::string> failed_on{};
  std::optional<double> only_threshold{};  // If all cases have the same.
  int passed = 0;
  int failed = 0;
  int calls = 0;
  std::vector<std::string> skips{};  // A reason for each case that was not run.
  bool has_order = true;             // Whether the order of its answers was judged.
  bool has_scores = false;           // Whether it returns any.
  bool is_only_misordered = false;   // It would pass if the order did not count.
  Model model{};
  std::vector<Finding> findings{};

  bool passes(bool lenient) const;
};

// Classes and images in the user's own cases are always tested. Throws std::invalid_argument if the
// implementation declares no support for them, or would pass while skipping such a case.
Conformance conform(Contestant& contestant, std::vector<Case> cases, const ConformOptions& options);

}  // namespace nms::harness
