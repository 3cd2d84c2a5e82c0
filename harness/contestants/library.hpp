// A Python implementation as its worker serves it: loaded, given a set, called and read.
#pragma once

#include <map>

#include "datasets/heads/head_set.hpp"
#include "harness/contestants/ways.hpp"
#include "harness/contestants/worker.hpp"
#include "harness/heads/detections.hpp"

namespace nms::harness {

// Each function throws NoReply. A worker that has failed is replaced at the next describe().
class Library {
 public:
  struct Description {
    Forms forms;
    Device device;
    std::optional<reports::Gpu> gpu;
    std::map<std::string, std::string> versions;
    std::optional<std::string> head_form{};  // The name of its function for heads.
  };

  // `opening` is the first request to each new worker.
  Library(Worker::Message opening, const PythonOptions& options, Serve serve = {});

  // Only imports it. A failure is remembered, since importing can take seconds.
  void open();

  Description describe(const Rule& rule);

  // Has the worker convert each call's rows. `input` must be under the rule last described. With
  // `undistorted`, it declines rows that it would have to round for the library.
  void prepare(const std::string& form, const TestCase& input, const Calls& calls,
               bool undistorted = false);

  // Has the worker convert a head. The options' rule must be the one last described.
  void prepare(const datasets::HeadSet& set, const DetectOptions& options);

  // The microseconds of each of `count` passes through the calls, which together may take
  // `seconds`.
  std::vector<double> time(int count, double seconds);

  // Those of the last pass, one for each call. `right` settles which of equal boxes was returned.
  std::vector<Answer> answers(const TestCase& input, const Calls& calls, const Rows& right);

  // Those of the last call on a head.
  HeadAnswer detections();

 private:
  Worker::Message ask(const Worker::Message& request, double seconds);

  Worker::Message opening_;
  PythonOptions options_;
  Worker worker_;
  bool is_open_ = false;
  bool is_on_gpu_ = false;
  std::optional<NoReply> failure_to_open_;
};

}  // namespace nms::harness
