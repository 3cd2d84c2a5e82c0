// The implementation under test: an external program, or a function in a worker process.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

struct Reply {
  enum class Kind { answer, skipped, error, garbled, crash, hang };

  Kind kind = Kind::answer;
  Rows rows{};
  std::string cause{};  // Why there is no answer, such as "exited with status 1".

  bool answered() const { return kind == Kind::answer; }
};

struct Implementation {
  std::string name;
  std::function<Reply(const TestCase&, double seconds)> ask;
  std::optional<bool> has_classes{};  // If unset, Examiner finds out by probing.
  std::optional<bool> has_images{};
  bool has_limits = false;  // Whether it receives a test case's filters and caps.
};

// A program and its arguments, quoted as for a shell but run without one. {input} becomes a CSV
// file and {iou} the threshold. Throws std::invalid_argument if it is malformed or cannot start.
Implementation command_implementation(const std::string& command);

struct Solver {
  std::string name;
  std::function<Rows(const TestCase&)> solve;  // May throw Skipped.
  bool has_classes = true;
  bool has_images = true;
  bool has_limits = true;
};

// Runs `load` and its solver in forked processes, so that this one survives their crashes. CUDA
// breaks on fork, so the caller must not have used it. Throws std::invalid_argument if load fails.
Implementation isolated_implementation(const std::function<Solver()>& load);

}  // namespace nms::harness
