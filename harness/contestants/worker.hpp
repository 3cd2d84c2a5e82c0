// The harness's end of the Python worker in python/nms_bench/worker/.
//
// A message is two uint64 sizes, then that much JSON, then that many bytes of arrays. A request's
// "do" names a method of the worker's Server. Each gets one reply, with "error" if it failed.
//
//   open      Imports a library, a user's function or a pickled Peer.
//   describe  Takes the rule. Replies with the forms in which the implementation can be called.
//   prepare   Takes a form and the rows of each call, and converts them.
//   time      Makes all those calls "count" times. Replies with the microseconds of each pass.
//   answers   Replies with what the calls of the last pass returned.
//
// For a head, prepare_head takes the place of prepare, and detections that of answers.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "harness/contestants/child.hpp"
#include "harness/contestants/python.hpp"

namespace nms::harness {

// A request got no proper reply.
class NoReply : public std::runtime_error {
 public:
  // `error` is the worker's own word for it, if it replied: absent, skipped, misfit or failed.
  NoReply(Reply::Kind reply_kind, const std::string& cause, std::string worker_error = "")
      : std::runtime_error(cause), kind(reply_kind), error(std::move(worker_error)) {}

  Reply::Kind kind;
  std::string error;
};

class Worker {
 public:
  struct Message {
    nlohmann::json head;
    std::string data{};
  };

  // With `serve`, the worker is in this process, and no time limit holds.
  Worker(PythonOptions options, Serve serve)
      : options_(std::move(options)), serve_(std::move(serve)) {}

  // Starts the process if there is none. Throws NoReply.
  Message ask(const Message& request, double seconds);

  // Whether the next request meets a worker that has had the earlier ones.
  bool is_running() const { return serve_ || child_; }
  void stop() { child_.reset(); }

 private:
  std::string exchange(const std::string& request, double seconds);

  PythonOptions options_;
  Serve serve_;
  std::optional<Child> child_;
};

}  // namespace nms::harness
