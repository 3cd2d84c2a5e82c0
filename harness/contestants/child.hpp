// Runs the code under test in a forked process, since it may crash, hang or print endlessly.
#pragma once

#include <sys/types.h>

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "harness/contestants/contestant.hpp"

namespace nms::harness {

class Child {
 public:
  // `work` reads requests from one descriptor and replies on the other. Its standard input is
  // empty. The tail of what it prints is kept for failure_reply().
  explicit Child(const std::function<void(int requests, int replies)>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();  // Kills the child and its process group.

  enum class End { replied, exited, timed_out };

  // Sends the request, then appends to `reply` until is_enough(), an exit or the timeout.
  End exchange(std::string_view request, std::string& reply, const std::function<bool()>& is_enough,
               double seconds);

  bool has_exited_with(int status) const { return status_ == status; }
  const std::string& printed() const { return printed_; }
  std::string last_line() const;

  // Describes the hang, error or crash after an exchange that brought no answer.
  Reply failure_reply(End end, double seconds) const;

 private:
  class Pipe {
   public:
    Pipe();
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe();

    int out() const { return ends_[0]; }
    int in() const { return ends_[1]; }

   private:
    std::array<int, 2> ends_{};
  };

  Pipe requests_;
  Pipe replies_;
  Pipe messages_;
  pid_t id_;
  std::optional<int> status_;  // The exit status, or minus the signal number.
  std::string printed_;
};

}  // namespace nms::harness
