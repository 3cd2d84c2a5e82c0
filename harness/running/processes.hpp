// Repeats a run in fresh processes. They are spawned, not forked, because a fork keeps the memory
// layout, which causes much of the timing variation between processes.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/running/interrupt.hpp"
#include "harness/running/record.hpp"
#include "harness/running/temporary_folder.hpp"

namespace nms::harness {

// Names an earlier report. A process then calls each library in the way that the report chose,
// since times of different ways are not samples of one thing.
inline constexpr const char* kEarlierWaysVariable = "NMS_BENCH_WAYS";

struct Launch {
  std::string program = "/proc/self/exe";
  std::vector<std::string> arguments{};
  std::map<std::string, std::string> environment{};  // On top of this process's.
  std::optional<std::filesystem::path> log{};        // Takes both output streams.
};

struct Ending {
  std::optional<int> status{};  // Absent if a signal ended the process.
  std::string signal{};
};

// Runs one process at a time, and kills it on an interruption. The destructor then removes the
// folder and ends this process by the same signal, so save any results before that.
class Launcher {
 public:
  Launcher();

  // Throws std::system_error if the process cannot start.
  Ending run(const Launch& launch);

  // For the processes' files.
  const TemporaryFolder& folder() const { return folder_; }

 private:
  void stop_child() const;

  std::atomic<pid_t> child_ = 0;
  InterruptWatch watch_;
  TemporaryFolder folder_;
};

// In a child of run_in_processes(), returns the path for its report. Otherwise returns nothing.
std::optional<std::string> own_process_report();

// Runs this program `count` times in sequence, and adds each report to `record`. If a child stops
// with an error, which it prints itself, returns that child's exit status.
std::optional<int> run_in_processes(int count, const std::vector<std::string>& arguments,
                                    Record& record);

}  // namespace nms::harness
