// Implementations in Python. A worker calls and times them, and the harness judges their answers.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "harness/contestants/contestant.hpp"

namespace nms::harness {

// NMS_BENCH_PYTHON, or else python3.
std::string default_python();

struct PythonOptions {
  std::string python = default_python();
  int threads = 1;
  double max_call_seconds = 10;  // For the first calls, which find out how a function is called.
  // What the user has said of their function. The worker finds out the rest by trying.
  std::optional<std::string> arrays{};
  std::optional<bool> classes{};
  std::optional<std::string> answer{};
  // Whether a function gets the rule's parameters that it names. Under --like it gets none, since
  // that library may give them another meaning.
  bool passes_keywords = true;
  std::function<void()> check_interrupt = [] {};  // Runs while a worker is waited for; may throw.
};

// Another library on one device.
struct Peer {
  const char* library;
  Device device;
  const char* requirements;  // As pip install takes them.
  bool takes_heads = false;

  std::string name() const;
};

std::span<const Peer> peers();

// A peer by its name, or a function as python:MODULE:FUNCTION. Null for any other name.
std::shared_ptr<Contestant> python_contestant(const std::string& name,
                                              const PythonOptions& options);

// Passes a request to a worker in this process, and returns its reply.
using Serve = std::function<std::string(const std::string&)>;

std::shared_ptr<Contestant> served_contestant(const std::string& name, Serve serve,
                                              const PythonOptions& options);

// A library that a new worker loads from these bytes, as Server.open expects them.
std::shared_ptr<Contestant> pickled_contestant(const std::string& name, Device device,
                                               std::string pickled, const PythonOptions& options);

}  // namespace nms::harness
