// Goes through a sweep in this process. The command line and Python's benchmark() both run this.
#pragma once

#include <functional>

#include "harness/cli/entries.hpp"
#include "harness/cli/files.hpp"

namespace nms::harness {

// Throws std::invalid_argument for whatever can be refused without loading anything.
Sweep plan_run(const RunOptions& options, const Invocation& invocation);

// Refuses an output of `record` that would replace one of `inputs`, or a file of another kind.
void require_safe_outputs(const RunOptions& options, const Record& record,
                          const std::vector<std::string>& inputs);

class SweepRun {
 public:
  // Loads the contestants and the data sets. The arguments must outlive the run.
  SweepRun(const RunOptions& options, const Sweep& sweep);

  // Adds each contest's results to `record` as it ends, and then finishes the record. `tell` gets a
  // line before each contest.
  void run(std::vector<std::string> command, Record& record,
           const std::function<void(const std::string&)>& tell);

 private:
  reports::Machine machine() const;

  const RunOptions& options_;
  const Sweep& sweep_;
  bool has_gpu_method_ = false;
  std::optional<Truth> truth_;
  std::vector<reports::Result> earlier_;
  std::vector<Entry> entries_;
};

}  // namespace nms::harness
