// The interface through which the harness checks and times an implementation, for boxes or edges.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>

#include "harness/backends/backend.hpp"
#include "reports/report.hpp"

namespace nms::harness {

// Either exception's message becomes the result's reason. Any other exception marks it `failed`.
class Skipped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class WrongAnswer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One implementation with its input resident and its workspace allocated.
struct Trial {
  std::shared_ptr<Backend> backend{};
  std::function<void()> call{};              // The timed part, complete after backend->wait().
  std::function<void()> poison{};            // Fills the output and workspace with garbage.
  std::function<reports::Answer()> check{};  // Judges the last call; throws WrongAnswer.
  std::uint64_t workspace_bytes = 0;

  // Optional untimed step for calls through an interpreter. It replaces both poison(), which cannot
  // reach the interpreter's memory, and the scrambling of the branch predictor.
  std::function<void()> make_ready{};
};

struct Contender {
  std::string algorithm;
  Device device;
  std::function<Trial()> prepare;
};

}  // namespace nms::harness
