#include "reports/join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

#include "reports/identity.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

int gravity(Status status) {
  return status == Status::wrong ? 3 : status == Status::failed ? 2 : status == Status::ok;
}

void add_processes(Timing& into, const Timing& more, Repeats repeats) {
  auto samples = into.samples;
  for (const std::vector<double>& process : more.samples) {
    const bool is_known = std::count(into.samples.begin(), into.samples.end(), process) > 0;
    if (!is_known || repeats == Repeats::count) samples.push_back(process);
  }
  if (samples.size() > kMaxProcesses) {
    throw std::invalid_argument(fmt::format("a result holds at most {} processes", kMaxProcesses));
  }
  into = summarise(std::move(samples));
}

void join_quality(std::optional<Quality>& into, const std::optional<Quality>& more) {
  if (into && more && into->truth_sha256 != more->truth_sha256) {
    throw std::invalid_argument(
        fmt::format("one result cannot hold its quality by two annotation files: {:.8} and {:.8}",
                    into->truth_sha256, more->truth_sha256));
  }
  if (!into) into = more;
}

void join_result(Result& into, const Result& more, Repeats repeats) {
  if (!into.measurement || !more.measurement) {
    if (gravity(more.status) > gravity(into.status)) into = more;
    return;
  }
  Measurement& measured = *into.measurement;
  if (measured.answer.sha256 != more.measurement->answer.sha256) {
    into.status = Status::wrong;
    into.reason = "the answer differs from one process to another";
    into.measurement.reset();
    return;
  }
  if (!into.peer.differs) into.peer.differs = more.peer.differs;
  join_quality(measured.answer.quality, more.measurement->answer.quality);
  add_processes(measured.wall_us, more.measurement->wall_us, repeats);
  if (measured.event_us && more.measurement->event_us) {
    add_processes(*measured.event_us, *more.measurement->event_us, repeats);
  }
}

void join_machine(Machine& into, const Machine& more) {
  if (!same_hardware(into, more)) {
    throw std::invalid_argument(fmt::format("one report cannot hold two machines: {}, and {}",
                                            hardware_text(into), hardware_text(more)));
  }
  if (into.commit != more.commit) {
    throw std::invalid_argument(fmt::format("one report cannot hold two commits: {} and {}",
                                            into.commit.value_or("none"),
                                            more.commit.value_or("none")));
  }
  if (into.compiler != more.compiler || into.build_type != more.build_type) {
    throw std::invalid_argument(fmt::format("one report cannot hold two builds: {} {}, and {} {}",
                                            into.compiler, into.build_type, more.compiler,
                                            more.build_type));
  }
  if (!into.gpu) into.gpu = more.gpu;
  if (!into.cuda) into.cuda = more.cuda;
  if (!into.driver) into.driver = more.driver;
  if (!into.empty_launch_us) into.empty_launch_us = more.empty_launch_us;
  if (!into.copy_gb_per_s) into.copy_gb_per_s = more.copy_gb_per_s;
}

void add_command(Report& into, const std::vector<std::string>& command) {
  auto& known = into.joined_commands;
  if (command != into.command && std::find(known.begin(), known.end(), command) == known.end()) {
    known.push_back(command);
  }
}

}  // namespace

void join_into(Report& into, const Report& part, Repeats repeats) {
  join_machine(into.machine, part.machine);
  into.started = std::min(into.started, part.started);
  add_command(into, part.command);
  for (const auto& command : part.joined_commands) add_command(into, command);

  const auto key_of = [](const Result& result) {
    return std::tuple(task_key(result.task), result.task.dataset, result.algorithm);
  };
  std::map<decltype(key_of({})), std::size_t> places;
  for (std::size_t i = 0; i < into.results.size(); ++i) places[key_of(into.results[i])] = i;
  for (const Result& result : part.results) {
    if (const auto place = places.find(key_of(result)); place != places.end()) {
      join_result(into.results[place->second], result, repeats);
    } else {
      into.results.push_back(result);
    }
  }
}

Report join(std::span<const Report> parts) {
  Report whole = parts.front();
  for (const Report& part : parts.subspan(1)) {
    join_into(whole, part, Repeats::drop);
    whole.partial |= part.partial;
    if (whole.shard != part.shard) whole.shard.reset();
  }
  whole.partial |= !whole.shard && !missing_shards(parts).empty();
  return whole;
}

std::vector<std::string> missing_shards(std::span<const Report> reports) {
  constexpr std::size_t kMaxNamed = 20;
  std::map<std::pair<std::string, int>, std::set<int>> sweeps;
  for (const Report& report : reports) {
    if (const auto& shard = report.shard) {
      sweeps[{shard->sweep_sha256, shard->count}].insert(shard->number);
    }
  }
  std::vector<std::string> sentences;
  for (const auto& [sweep, present] : sweeps) {
    const std::size_t absent = sweep.second - present.size();
    std::vector<std::string> named;
    for (int number = 1; named.size() < std::min(absent, kMaxNamed); ++number) {
      if (!present.contains(number)) named.push_back(std::to_string(number));
    }
    if (absent > named.size()) named.push_back(fmt::format("{} more", absent - named.size()));
    if (absent == 0) continue;
    sentences.push_back(fmt::format("A sweep in {} shards lacks {} {}.", sweep.second,
                                    absent == 1 ? "shard" : "shards", list_text(named)));
  }
  return sentences;
}

}  // namespace nms::reports
