#include "harness/gate/side_process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <span>
#include <stdexcept>

#include "reports/json.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

constexpr std::string_view kMessageStart = "nms-bench: ";
constexpr std::string_view kWarningStart = "nms-bench: warning: ";
constexpr std::size_t kLastLines = 3;

// The exit statuses of `run`. It may still have finished after a wrong answer or a failed method.
constexpr std::array kFinishedStatuses = {0, 1, 4};
constexpr int kRefusedStatus = 2;

std::vector<std::string> lines_in(const std::filesystem::path& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

[[noreturn]] void explain_ending(const Side& side, const Ending& ending,
                                 std::span<const std::string> log) {
  const bool is_refusal = ending.status == kRefusedStatus;
  if (is_refusal && !log.empty() && log.back().starts_with(kMessageStart)) {
    throw std::invalid_argument(
        fmt::format("cannot run {}: {}", side.title, log.back().substr(kMessageStart.size())));
  }
  for (const std::string& line : log.last(std::min(log.size(), kLastLines))) {
    fmt::print(stderr, "{}\n", reports::printable(line));
  }
  const std::string message =
      fmt::format("{} ended early: {}", side.title,
                  ending.status ? fmt::format("status {}", *ending.status) : ending.signal);
  if (is_refusal) throw std::invalid_argument(message);
  throw std::runtime_error(message);
}

}  // namespace

SideProcess run_side(const Side& side, const std::filesystem::path& path, Launcher& launcher) {
  Launch launch = side.launch;
  launch.arguments.insert(launch.arguments.end(), {"--json", path});
  launch.log = launcher.folder() / "log.txt";
  const Ending ending = launcher.run(launch);
  if (InterruptWatch::is_interrupted()) throw std::runtime_error("interrupted");

  const std::vector<std::string> log = lines_in(*launch.log);
  if (std::ranges::count(kFinishedStatuses, ending.status.value_or(-1)) == 0 ||
      !std::filesystem::exists(path)) {
    explain_ending(side, ending, log);
  }
  SideProcess process{reports::read_report(path)};
  if (process.report.partial) explain_ending(side, ending, log);
  for (reports::Result& result : process.report.results) {
    result.algorithm = side.algorithm.value_or(result.algorithm);
  }
  for (const std::string& line : log) {
    if (line.starts_with(kWarningStart))
      process.warnings.push_back(line.substr(kWarningStart.size()));
  }
  return process;
}

}  // namespace nms::harness
