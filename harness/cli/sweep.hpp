// What `run` goes through: algorithms, rules, data sets, sizes and thresholds, and one shard of
// them.
#pragma once

#include <CLI/App.hpp>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/parameters.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/selection.hpp"
#include "reports/report.hpp"

namespace nms::harness {

// As typed: each is a list of comma-separated lists.
struct SweepOptions {
  std::vector<std::string> algorithms = {"all"};
  std::vector<std::string> data = {"all"};
  std::vector<std::string> sizes{};
  std::vector<std::string> thresholds = {"0.5"};
  std::optional<std::string> shard{};
  std::vector<std::string> rules = {"greedy"};
};

void add_sweep_options(CLI::App& command, SweepOptions& options);

// The data sets in lists as --data takes them, with `all` for "all".
std::vector<std::string> expand_datasets(const std::vector<std::string>& lists,
                                         const std::vector<std::string>& all);

struct Sweep {
  struct Stop {
    std::string dataset;
    std::vector<double> thresholds;  // A picture takes none, and runs once, under the first.
    bool is_picture = false;
  };

  std::vector<std::string> datasets{};  // Of all shards.
  std::vector<double> thresholds{};
  std::vector<Stop> stops{};  // Of this shard.
  std::optional<reports::Shard> shard{};
  Selection algorithms{};
  std::vector<std::string> warnings{};
  std::vector<Variant> rules = {Variant()};
};

// `settings` are all else that the shards of one sweep have in common.
Sweep plan_sweep(const SweepOptions& options, const Arguments& arguments,
                 const Invocation& invocation, const std::string& settings);

// The same two steps for a program with box methods only. "all" brings in what cannot run here, to
// be listed as skipped; naming it is an error.
std::vector<Algorithm> choose_algorithms(const SweepOptions& options,
                                         std::span<const Algorithm> known);
Sweep plan_sweep(const SweepOptions& options, const std::string& settings);

}  // namespace nms::harness
