// Many reports, arranged by machine and task.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "reports/identity.hpp"
#include "reports/report.hpp"

namespace nms::reports {

struct Outcome {
  const Report* run;
  const Result* result;
};

// One task on one machine.
struct Case {
  Task task{};
  std::string label{};
  std::map<std::string, std::vector<Outcome>> history{};  // By algorithm, the oldest first.

  // Within one commit, a skip replaces no result and nothing replaces a wrong answer. Null if the
  // algorithm has none.
  Outcome latest(const std::string& algorithm) const;
  const Result* current(const std::string& algorithm) const { return latest(algorithm).result; }

  // The current results that have a time, the fastest first.
  std::vector<const Result*> timed() const;

  // Among exact results, on any device if none is given. It may be null.
  const Result* fastest(std::string_view device = "") const;
};

struct Survey {
  Machine machine{};                  // From the latest run that timed an empty launch, if any did.
  std::vector<const Report*> runs{};  // The oldest first.
  std::vector<std::string> algorithms{};  // The peers last.
  std::vector<Case> cases{};
  TaskLabels labels{{}};
};

// One for each machine. `runs` must outlive them.
std::vector<Survey> survey(std::span<const Report> runs);

// A library or a function that was called from Python.
inline bool is_peer(const Result& result) { return !result.peer.versions.empty(); }

inline const char* device_text(bool on_gpu) { return on_gpu ? "GPU" : "CPU"; }

// Of a timed result. It is above 0.
inline double median_us(const Result& result) {
  return std::max(result.measurement.value().wall_us.median, kShortestUs);
}

}  // namespace nms::reports
