// An implementation under test, however it is reached.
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
  std::string cause{};  // Unless it answered: a phrase such as "exited with status 1".

  bool answered() const { return kind == Kind::answer; }
};

struct Subject {
  std::string name;
  std::function<Reply(const TestCase&, double seconds)> ask;
  std::optional<bool> has_classes{};  // Found by trying, unless it is known.
  std::optional<bool> has_images{};
  bool has_limits = false;  // Whether a test case's filters and caps reach it.
};

// A program and its arguments, quoted as for a shell but run without one. {input} becomes a CSV
// file and {iou} the threshold. Throws std::invalid_argument if it is malformed or cannot start.
Subject command_subject(const std::string& command);

struct Solver {
  std::string name;
  std::function<Rows(const TestCase&)> solve;  // May throw Skipped.
  bool has_classes = true;
  bool has_images = true;
  bool has_limits = true;
};

// Calls `load`, and then its solver, only in forked processes, so this one survives them and must
// not have used the GPU. Throws std::invalid_argument if loading fails.
Subject isolated_subject(const std::function<Solver()>& load);

}  // namespace nms::harness
