// What a run found. report.schema.json describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "reports/timing.hpp"

namespace nms::reports {

inline constexpr int kSchemaVersion = 1;

// A comparison holds a ratio for every two processes, one from each side.
inline constexpr int kMaxProcesses = 1000;

enum class Status { ok, wrong, skipped, failed };

inline const char* name_of(Status status) {
  constexpr std::array kNames = {"ok", "wrong", "skipped", "failed"};
  return kNames.at(static_cast<std::size_t>(status));
}

// An option that is not set has no entry.
using Options = std::map<std::string, std::variant<bool, std::int64_t, std::uint64_t, double>>;

struct GridSize {
  int width = 0;
  int height = 0;

  bool operator==(const GridSize&) const = default;
};

// What an implementation was asked to do.
struct Task {
  std::string problem{};
  std::string dataset{};
  std::string input_sha256{};
  std::string rule{};
  std::string precision{};
  std::optional<double> iou{};
  std::optional<std::int64_t> boxes{};  // Of a head, the anchors of all its images.
  Options options{};
  std::optional<GridSize> grid{};  // For edges.
  std::string layout{};            // For heads.

  bool operator==(const Task&) const = default;
};

// Rows that only this answer keeps, and that only the contract keeps.
struct Difference {
  std::int64_t added = 0;
  std::int64_t lost = 0;
  std::string
      detail{};  // For a peer that keeps the right rows: the fault in their order or scores.
};

// COCO's figures for boxes of every size, and at most 100 of each image and class.
struct Quality {
  double ap = 0;  // Over the IoUs 0.5 to 0.95, as is the recall.
  double ap50 = 0;
  double ap75 = 0;
  double recall = 0;
  std::string truth_sha256{};  // Of the annotations' file.
};

// An answer that passed its check.
struct Answer {
  std::int64_t kept = 0;
  std::string sha256{};
  std::string checked_by{};                    // Empty for a peer.
  std::optional<Difference> against_greedy{};  // Under another rule.
  std::optional<Quality> quality{};            // In a run with annotations.
};

struct Measurement {
  Answer answer{};
  std::uint64_t workspace_bytes = 0;
  Timing wall_us{};
  std::optional<Timing> event_us{};

  // Whether it is known, as it is not for a peer.
  bool has_workspace() const { return workspace_bytes > 0 || !answer.checked_by.empty(); }
};

struct WayTried {
  std::string way{};
  std::optional<double> median_us{};
  std::optional<Difference> differs{};
  std::string reason{};  // If it has no time.
};

// What a result of another library adds.
struct Peer {
  std::optional<Difference> differs{};
  std::string way{};
  std::vector<WayTried> ways_tried{};
  std::map<std::string, std::string> versions{};
};

struct Result {
  Task task{};
  std::string algorithm{};
  std::string device{};
  Status status = Status::skipped;
  std::string reason{};                      // Unless ok.
  std::optional<Measurement> measurement{};  // Only if ok.
  Peer peer{};

  // Timed, and with the contract's answer.
  bool is_exact() const { return measurement && !peer.differs; }
};

struct Gpu {
  std::string name{};
  std::string compute_capability{};
  int multiprocessors = 0;
  std::uint64_t memory_bytes = 0;
};

struct Machine {
  std::string cpu{};
  int cpu_threads = 0;
  std::string os{};
  std::string compiler{};
  std::string build_type{};
  std::optional<std::string> commit{};
  std::optional<std::string> cuda{};
  std::optional<std::string> driver{};
  std::optional<Gpu> gpu{};
  std::optional<double> empty_launch_us{};
  std::optional<double> copy_gb_per_s{};  // Only in a run with an edge method on the GPU.
};

// One part of a sweep that was split.
struct Shard {
  int number = 1;  // From 1.
  int count = 1;
  std::string sweep_sha256{};  // The same in all its parts.

  bool operator==(const Shard&) const = default;
};

struct Report {
  std::string version{};
  std::string started{};
  std::vector<std::string> command{};
  Options options{};
  Machine machine{};
  std::vector<Result> results{};
  bool partial = false;
  std::optional<Shard> shard{};
  std::vector<std::vector<std::string>> joined_commands{};  // Of the other reports joined into it.
};

}  // namespace nms::reports
