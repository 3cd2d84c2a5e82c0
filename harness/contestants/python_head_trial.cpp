#include "harness/contestants/python_head_trial.hpp"

#include "harness/heads/problem.hpp"

namespace nms::harness {

Trial python_head_trial(Library& library, const HeadProblem& problem, reports::Peer& peer) {
  const BoxOptions& options = problem.options;
  const Library::Description description = library.describe(problem.detect.rule);
  peer.versions = description.versions;
  if (!description.head_form) throw Skipped("takes boxes, not a head");
  if (options.cold || (options.transfers && description.device != Device::cpu))
    throw Skipped("Python is timed without --cold and --transfers");
  problem.oracle->prepare();
  library.prepare(problem.set, problem.detect);
  peer.way = *description.head_form;

  // A call that is timed again is allowed a few times what it has taken so far.
  const auto time = [&library, &options, latest_us = 0.0](int count) mutable {
    std::vector<double> times =
        library.time(count, options.max_call_seconds + 3 * count * latest_us / 1e6);
    latest_us = times.back();
    return times;
  };
  return {.check = [&] { return problem.oracle->judge(library.detections(), peer.differs); },
          .time_itself = time};
}

}  // namespace nms::harness
