#include "harness/running/interrupt.hpp"

#include <semaphore.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace nms::harness {
namespace {

// A signal handler can safely use little besides atomics and sem_post.
std::atomic<int> received = 0;
sem_t wake;

void on_signal(int signal) {
  received = signal;
  sem_post(&wake);
}

}  // namespace

InterruptWatch::InterruptWatch(const std::function<void()>& react) {
  sem_init(&wake, 0, 0);
  watcher_ = std::thread([react] {
    while (sem_wait(&wake) != 0) continue;
    if (is_interrupted()) react();
  });
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction& previous = replaced_[signal];
    sigaction(signal, nullptr, &previous);
    if (previous.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // As under nohup.
  }
}

InterruptWatch::~InterruptWatch() {
  sem_post(&wake);
  watcher_.join();
  for (const auto& [signal, previous] : replaced_) sigaction(signal, &previous, nullptr);
  if (is_interrupted()) end_process();
}

bool InterruptWatch::is_interrupted() { return received != 0; }

void InterruptWatch::end_process() {
  std::fflush(stdout);
  std::signal(received, SIG_DFL);
  std::raise(received);
  std::_Exit(128 + received);  // A container's first process ignores its own signal.
}

}  // namespace nms::harness
