#include "harness/timing/sampler.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "harness/timing/stopwatch.hpp"

namespace nms::harness {
namespace {

constexpr int kRepetitions = 10;
constexpr int kMinSamples = 3;
constexpr double kSingleSampleUs = 1e6;  // A call this slow is sampled once.
constexpr double kShortCallUs = 20e3;    // Below this, caches and predictors matter.
constexpr double kStartUpUs = 200e3;     // A first call up to this long may be mostly loading.

void initialise_benchmark() {
  static std::string program = "nms-bench";  // Google Benchmark keeps the pointer.
  std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::array<char*, 3> arguments = {program.data(), interleave.data(), nullptr};
  int count = 2;
  benchmark::Initialize(&count, arguments.data());
}

template <class Step>
void unless_failed(Sampler::Entry& entry, Step step) {
  try {
    if (!entry.error) step();
  } catch (...) {
    entry.error = std::current_exception();
  }
}

// A short call is warmed up, because another method has run since its last repetition. A worker
// takes all the repetition's samples at once, so that it does not fall asleep between them.
void start_repetition(Sampler::Entry& entry, int samples, bool warms_up) {
  const Trial& trial = entry.trial;
  if (trial.time_itself) {
    const std::vector<double> times = trial.time_itself(warms_up ? samples + 1 : samples);
    entry.wall_us.insert(entry.wall_us.end(), times.end() - samples, times.end());
  } else if (warms_up) {
    wall_us(*trial.backend, trial.call);
  }
}

}  // namespace

class Sampler::Collector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    latest.insert(latest.end(), runs.begin(), runs.end());
  }

  std::vector<Run> latest;
  std::vector<std::vector<Run>> accepted;
};

Sampler::Sampler(const SamplingOptions& options)
    : options_(options), collector_(std::make_unique<Collector>()) {
  initialise_benchmark();
}

Sampler::~Sampler() { benchmark::ClearRegisteredBenchmarks(); }

// Recording events lengthens a call, so the event time comes from a separate call.
void Sampler::take_sample(Entry& entry) const {
  Backend& backend = *entry.trial.backend;
  if (options_.cold) backend.flush_caches();
  if (backend.device() == Device::cpu) scramble_branch_predictor();
  entry.wall_us.push_back(wall_us(backend, entry.trial.call));
  if (backend.device() == Device::cpu) return;
  if (options_.cold) backend.flush_caches();
  if (const auto event_us = backend.event_us(entry.trial.call)) entry.event_us.push_back(*event_us);
}

void Sampler::register_entry(Entry& entry) const {
  double call_us = entry.first_call_us;
  double sample_us = call_us;
  if (call_us < kStartUpUs && entry.trial.time_itself) {
    sample_us = call_us = entry.trial.time_itself(1).at(0);
  } else if (call_us < kStartUpUs) {
    if (options_.cold) entry.trial.backend->flush_caches();  // The first flush allocates.
    sample_us = wall_us(*entry.trial.backend, [&] { take_sample(entry); });
    call_us = entry.wall_us.back();
    entry.wall_us.clear();
    entry.event_us.clear();
  }
  const double affordable = std::min(options_.seconds * 1e6 / sample_us, 1.0 * options_.samples);
  const int fewest = std::min(call_us < kSingleSampleUs ? kMinSamples : 1, options_.samples);
  const int samples = std::max(static_cast<int>(affordable), fewest);
  const int iterations = std::max(samples / kRepetitions, 1);

  // Errors are stored, not reported, because Google Benchmark needs all repetitions to be alike.
  const auto repetition = [=, this, &entry](benchmark::State& state) {
    std::size_t next = entry.wall_us.size();
    unless_failed(entry, [&] { start_repetition(entry, iterations, call_us < kShortCallUs); });
    while (state.KeepRunning()) {
      if (!entry.trial.time_itself) unless_failed(entry, [&] { take_sample(entry); });
      state.SetIterationTime(entry.error ? 0 : entry.wall_us.at(next++) / 1e6);
    }
  };
  benchmark::RegisterBenchmark(entry.name.c_str(), repetition)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond)
      ->Iterations(iterations)
      ->Repetitions(samples / iterations);
}

void Sampler::sample(std::span<Entry* const> entries) {
  collector_->latest.clear();
  for (Entry* entry : entries) unless_failed(*entry, [&] { register_entry(*entry); });
  if (std::any_of(entries.begin(), entries.end(), [](Entry* entry) { return !entry->error; })) {
    benchmark::RunSpecifiedBenchmarks(collector_.get(), ".");
  }
  benchmark::ClearRegisteredBenchmarks();
}

void Sampler::accept(const Entry& entry) {
  auto& runs = collector_->accepted.emplace_back();
  for (const auto& run : collector_->latest) {
    if (run.run_name.function_name != entry.name) continue;
    runs.push_back(run);
    runs.back().family_index = std::ssize(collector_->accepted) - 1;
  }
}

std::string Sampler::benchmark_json() const {
  std::ostringstream text;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&text);
  reporter.ReportContext({});
  for (const auto& runs : collector_->accepted) reporter.ReportRuns(runs);
  reporter.Finalize();
  return text.str();
}

}  // namespace nms::harness
