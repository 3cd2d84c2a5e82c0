#include "harness/running/processes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <system_error>

#include "reports/json.hpp"

namespace nms::harness {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReportVariable = "NMS_BENCH_PROCESS_REPORT";

void require(int error, const std::string& action) {
  if (error != 0) throw std::system_error(error, std::generic_category(), action);
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Each name appears once, because programs disagree on which of two entries counts.
std::vector<std::string> environment_with(const std::map<std::string, std::string>& settings) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!settings.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : settings) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

pid_t start(const Launch& launch) {
  std::vector<std::string> words = launch.arguments;
  words.insert(words.begin(), "nms-bench");
  std::vector<std::string> environment = environment_with(launch.environment);
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  if (launch.log) {
    posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, launch.log->c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  }
  pid_t child = 0;
  const int error = posix_spawn(&child, launch.program.c_str(), &streams, nullptr,
                                pointers_to(words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&streams);
  require(error, "cannot start " + launch.program);
  return child;
}

}  // namespace

Launcher::Launcher() : watch_([this] { stop_child(); }) {}

void Launcher::stop_child() const {
  if (const pid_t running = child_; running != 0) kill(running, SIGKILL);
}

Ending Launcher::run(const Launch& launch) {
  child_ = start(launch);
  if (InterruptWatch::is_interrupted()) stop_child();
  int status = 0;
  require(waitpid(child_, &status, 0) >= 0 ? 0 : errno, "cannot wait for a process");
  child_ = 0;
  if (WIFEXITED(status)) return {.status = WEXITSTATUS(status)};
  return {.signal = strsignal(WTERMSIG(status))};
}

std::optional<std::string> own_process_report() {
  const char* path = std::getenv(kReportVariable);
  if (path == nullptr) return std::nullopt;
  prctl(PR_SET_PDEATHSIG, SIGTERM);  // Nobody would read the report of an orphan.
  return path;
}

std::optional<int> run_in_processes(int count, const std::vector<std::string>& arguments,
                                    Record& record) {
  Launcher launcher;
  Launch launch{.arguments = arguments};
  for (int number = 1; number <= count; ++number) {
    fmt::print(stderr, "Process {} of {}\n", number, count);
    const fs::path path = launcher.folder() / fmt::format("{}.json", number);
    launch.environment[kReportVariable] = path;
    const Ending ending = launcher.run(launch);
    launch.environment.try_emplace(kEarlierWaysVariable, path);

    if (fs::exists(path)) {
      const reports::Report report = reports::read_report(path);
      record.add(report);
      if (!report.partial && ending.status) continue;
    }
    record.cut_short();
    if (ending.status.value_or(0) != 0) return ending.status;
    if (InterruptWatch::is_interrupted()) break;
    throw std::runtime_error(fmt::format("process {} of {} ended early: {}", number, count,
                                         ending.status ? "it gave no error" : ending.signal));
  }
  record.finish();
  return std::nullopt;
}

}  // namespace nms::harness
