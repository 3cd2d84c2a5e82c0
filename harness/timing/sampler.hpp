// Times calls through Google Benchmark. That library has global state: use one Sampler at a time.
#pragma once

#include <exception>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/trial.hpp"

namespace nms::harness {

struct SamplingOptions {
  int samples = 100;     // At most; a slow method gets fewer.
  double seconds = 0.4;  // About how long to sample one method on one input.
  bool cold = false;
};

class Sampler {
 public:
  struct Entry {
    std::string name{};
    Trial trial{};
    double first_call_us = 0;

    // Filled by sample().
    std::vector<double> wall_us{};
    std::vector<double> event_us{};
    std::exception_ptr error{};
  };

  explicit Sampler(const SamplingOptions& options);
  ~Sampler();

  // Times the entries in repetitions that interleave at random, so that drift affects all alike.
  void sample(std::span<Entry* const> entries);

  // Adds an entry of the last sample() to benchmark_json(). Call it after its answer is checked.
  void accept(const Entry& entry);

  // Google Benchmark's own JSON output.
  std::string benchmark_json() const;

 private:
  class Collector;

  void take_sample(Entry& entry) const;
  void register_entry(Entry& entry) const;

  SamplingOptions options_;
  std::unique_ptr<Collector> collector_;
};

}  // namespace nms::harness
