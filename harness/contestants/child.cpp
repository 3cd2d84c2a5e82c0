#include "harness/contestants/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <system_error>

#include "harness/running/interrupt.hpp"

namespace nms::harness {
namespace {

constexpr std::size_t kPrintedKept = 4096;
constexpr std::size_t kMaxLastLineLength = 200;

// The child's exit is detected by polling waitid(). The pipes cannot signal it: this process holds
// both ends to avoid SIGPIPE, and a grandchild could keep them open anyway.
constexpr int kPollMilliseconds = 1;

[[noreturn]] void fail(const char* action) {
  throw std::system_error(errno, std::generic_category(), action);
}

bool read_more(int from, std::string& into) {
  std::array<char, 1 << 16> piece;
  const ssize_t size = read(from, piece.data(), piece.size());
  if (size > 0) into.append(piece.data(), size);
  return size > 0;
}

}  // namespace

Child::Pipe::Pipe() {
  if (pipe2(ends_.data(), O_CLOEXEC) != 0) fail("cannot make a pipe");
}

Child::Pipe::~Pipe() {
  for (const int end : ends_) close(end);
}

Child::Child(const std::function<void(int, int)>& work) {
  for (const int own : {requests_.in(), replies_.out(), messages_.out()}) {
    fcntl(own, F_SETFL, O_NONBLOCK);
  }
  std::fflush(nullptr);
  id_ = fork();
  if (id_ < 0) fail("cannot start a process");
  setpgid(id_, id_);  // Parent and child both call this, since either may run first.
  if (id_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  if (const int empty = open("/dev/null", O_RDONLY | O_CLOEXEC); empty >= 0) {
    dup2(empty, STDIN_FILENO);
  }
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(messages_.in(), stream);
  try {
    work(requests_.out(), replies_.in());
  } catch (...) {  // Unwinding further would run the parent's code.
    std::abort();
  }
  _exit(0);
}

Child::~Child() {
  kill(-id_, SIGKILL);
  kill(id_, SIGKILL);  // It may have left its group.
  waitpid(id_, nullptr, 0);
}

Child::End Child::exchange(std::string_view request, std::string& reply,
                           const std::function<bool()>& is_enough, double seconds) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  printed_.clear();
  while (std::chrono::duration<double>(Clock::now() - start).count() < seconds) {
    if (InterruptWatch::is_interrupted()) throw std::runtime_error("interrupted");
    // WNOWAIT leaves a zombie, so that the pid cannot be reused before the destructor kills it.
    siginfo_t state{};
    if (waitid(P_PID, id_, &state, WEXITED | WNOHANG | WNOWAIT) == 0 && state.si_pid != 0) {
      status_ = state.si_code == CLD_EXITED ? state.si_status : -state.si_status;
    }
    if (!request.empty()) {
      request.remove_prefix(
          std::max<ssize_t>(write(requests_.in(), request.data(), request.size()), 0));
    }
    read_more(messages_.out(), printed_);
    printed_.erase(0, printed_.size() - std::min(printed_.size(), kPrintedKept));
    const bool has_more = read_more(replies_.out(), reply);
    if (is_enough()) return End::replied;
    if (status_ && !has_more) return End::exited;
    std::array<pollfd, 3> waits = {{{replies_.out(), POLLIN, 0},
                                    {messages_.out(), POLLIN, 0},
                                    {request.empty() ? -1 : requests_.in(), POLLOUT, 0}}};
    poll(waits.data(), waits.size(), kPollMilliseconds);
  }
  return End::timed_out;
}

std::string Child::last_line() const {
  const std::string text = printed_.substr(0, printed_.find_last_not_of(" \t\r\n") + 1);
  return text.substr(text.find_last_of('\n') + 1, kMaxLastLineLength);
}

Reply Child::failure_reply(End end, double seconds) const {
  using enum Reply::Kind;
  if (end != End::exited) return {hang, {}, fmt::format("gave no answer within {:.3g} s", seconds)};
  const std::string words = last_line().empty() ? "" : ", saying: " + last_line();
  const int status = status_.value_or(0);
  if (status >= 0) return {error, {}, fmt::format("exited with status {}{}", status, words)};
  return {crash, {}, fmt::format("died of a signal ({}){}", strsignal(-status), words)};
}

}  // namespace nms::harness
