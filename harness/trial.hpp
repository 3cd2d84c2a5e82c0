// The interface through which the harness checks and times an implementation, whatever the problem.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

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

  // For calls that a worker makes and times. It returns the microseconds of so many calls, and
  // replaces the backend, call() and poison().
  std::function<std::vector<double>(int count)> time_itself{};
};

struct Contender {
  std::string algorithm;
  Device device;
  std::function<Trial()> prepare;
  std::function<reports::Peer()> peer{};  // What its result adds, once the contest is over.
};

}  // namespace nms::harness
