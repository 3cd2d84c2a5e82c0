// Lets a run save its results on SIGINT, SIGTERM or SIGHUP, even in the middle of a long call.
#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <thread>

namespace nms::harness {

// Only one may exist at a time. If a signal arrived, the destructor re-raises it.
class InterruptWatch {
 public:
  // `react` runs on a separate thread when a signal arrives.
  explicit InterruptWatch(const std::function<void()>& react);
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();

  static bool is_interrupted();

  // Re-raises the received signal, so that a calling shell or scheduler sees it.
  [[noreturn]] static void end_process();

 private:
  std::map<int, struct sigaction> replaced_;
  std::thread watcher_;
};

}  // namespace nms::harness
