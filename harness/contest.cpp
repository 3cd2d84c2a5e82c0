#include "harness/contest.hpp"

#include <new>

#include "harness/running/interrupt.hpp"
#include "harness/timing/stopwatch.hpp"

namespace nms::harness {
namespace {

using reports::Result;
using reports::Status;

// Runs a step unless the contender is already out. An exception sets its status and reason.
template <class Step>
void attempt(Result& result, const std::string& when, Step step) {
  if (result.status != Status::ok) return;
  const auto end = [&](Status status, const char* reason) {
    result.status = status;
    result.reason = when + reason;
  };
  try {
    step();
  } catch (const Skipped& skip) {
    end(Status::skipped, skip.what());
  } catch (const WrongAnswer& wrong) {
    end(Status::wrong, wrong.what());
  } catch (const std::bad_alloc&) {
    end(Status::failed, "out of memory");
  } catch (const std::exception& error) {
    if (InterruptWatch::is_interrupted()) throw;  // The user stopped the call; it has not failed.
    end(Status::failed, error.what());
  }
}

double call_on_poison(const Trial& trial) {
  if (trial.time_itself) return trial.time_itself(1).at(0);
  trial.poison();
  trial.backend->wait();
  return wall_us(*trial.backend, trial.call);
}

}  // namespace

std::vector<Result> run_contest(const reports::Task& task, std::span<const Contender> contenders,
                                Sampler& sampler) {
  std::vector<Result> results;
  std::vector<Sampler::Entry> entries(contenders.size());
  std::vector<Sampler::Entry*> right;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    const Contender& contender = contenders[i];
    Sampler::Entry& entry = entries[i];
    results.push_back({task, contender.algorithm, name_of(contender.device), Status::ok});
    attempt(results[i], "", [&] {
      const Trial trial = contender.prepare();
      entry.first_call_us = call_on_poison(trial);
      trial.check();
      entry.name = task.dataset + "/" + contender.algorithm;
      entry.trial = trial;
      right.push_back(&entry);
    });
  }

  sampler.sample(right);

  for (std::size_t i = 0; i < contenders.size(); ++i) {
    const Sampler::Entry& entry = entries[i];
    attempt(results[i], "while timing: ", [&] {
      if (entry.error) std::rethrow_exception(entry.error);
      entry.trial.check();
    });
    attempt(results[i], "after timing: ", [&] {
      if (!entry.trial.time_itself) call_on_poison(entry.trial);
      reports::Measurement measured{entry.trial.check(), entry.trial.workspace_bytes,
                                    reports::summarise({entry.wall_us})};
      if (!entry.event_us.empty()) measured.event_us = reports::summarise({entry.event_us});
      results[i].measurement = measured;
      sampler.accept(entry);
    });
    if (!contenders[i].peer) continue;
    const reports::Peer peer = contenders[i].peer();
    results[i].peer = results[i].measurement ? peer : reports::Peer{.versions = peer.versions};
  }
  return results;
}

}  // namespace nms::harness
