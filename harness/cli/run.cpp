#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>

#include "harness/cli/commands.hpp"
#include "harness/cli/edge_options.hpp"
#include "harness/cli/entries.hpp"
#include "harness/cli/files.hpp"
#include "harness/cli/read_options.hpp"
#include "harness/cli/rule_options.hpp"
#include "harness/contest.hpp"
#include "harness/machine.hpp"
#include "harness/plugins/plugin.hpp"
#include "harness/running/interrupt.hpp"
#include "harness/running/processes.hpp"
#include "harness/timing/bandwidth.hpp"
#include "reports/atomic_file.hpp"
#include "reports/identity.hpp"
#include "reports/problems.hpp"
#include "reports/rules.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

namespace fs = std::filesystem;

// All that the shards of a sweep have in common beside its lists.
std::string settings_of(const RunOptions& options) {
  return fmt::format("{}\n{}\n{}\n{}\n{}{}", options.shared.seed, options.sampling.cold,
                     options.shared.precision == Precision::f64,
                     reports::settings_key(box_task<float>("", {}, box_options(options))),
                     reports::settings_key(edge_task<float>("", {}, edge_options(options))),
                     reading_key(options.shared.reading));
}

std::vector<std::string> inputs_of(const RunOptions& options, const Sweep& sweep) {
  std::vector<std::string> inputs = extra_inputs(options.shared);
  inputs.insert(inputs.end(), sweep.datasets.begin(), sweep.datasets.end());
  inputs.insert(inputs.end(), options.plugins.begin(), options.plugins.end());
  if (options.truth) inputs.push_back(*options.truth);
  return inputs;
}

std::vector<OutputFile> outputs_of(const RunOptions& options, const Record& record) {
  const Record::Outputs& whole = options.outputs;
  const Record::Outputs& partial = record.partial_outputs();
  std::vector<OutputFile> outputs = {{whole.json, OutputKind::json},
                                     {whole.csv, OutputKind::csv},
                                     {options.benchmark_json, OutputKind::benchmark_json}};
  if (partial.json != whole.json) outputs.push_back({partial.json, OutputKind::json});
  if (partial.csv != whole.csv) outputs.push_back({partial.csv, OutputKind::csv});
  return outputs;
}

reports::Machine machine_for(const Sweep& sweep) {
  const auto uses_gpu = [&](const auto& algorithms, bool takes_pictures) {
    const auto is_taken = [&](const Sweep::Stop& stop) {
      return stop.is_picture == takes_pictures;
    };
    const auto runs_on_gpu = [](const auto& algorithm) {
      return algorithm.device == Device::cuda && !algorithm.unavailable_reason();
    };
    return std::any_of(sweep.stops.begin(), sweep.stops.end(), is_taken) &&
           std::any_of(algorithms.begin(), algorithms.end(), runs_on_gpu);
  };
  const bool for_edges = uses_gpu(sweep.algorithms.edges, true);
  reports::Machine machine = describe_machine(for_edges || uses_gpu(sweep.algorithms.boxes, false));
  try {
    if (for_edges) machine.copy_gb_per_s = copy_gb_per_s(*make_backend(Device::cuda));
  } catch (const DeviceError& error) {  // A small or busy GPU may still have room for the sets.
    warn(fmt::format("cannot measure the copy bandwidth: {}", error.what()));
  }
  return machine;
}

reports::Report start_report(const RunOptions& options, const Invocation& invocation,
                             const Sweep& sweep) {
  reports::Report report = empty_report(machine_for(sweep));
  report.command = invocation.arguments;
  report.command.insert(report.command.begin(), "nms-bench");
  report.options = {{"seed", options.shared.seed},
                    {"samples", std::int64_t{options.sampling.samples}},
                    {"seconds", options.sampling.seconds},
                    {"max_workspace", options.shared.max_workspace},
                    {"max_call_seconds", options.boxes.max_call_seconds}};
  return report;
}

Exit exit_status(const Record& record) {
  if (record.has(reports::Status::wrong)) return Exit::wrong_answer;
  return record.has(reports::Status::failed) ? Exit::machine_fault : Exit::fine;
}

void warn_of_idle_rules(const Sweep& sweep, const std::vector<Entry>& entries) {
  for (const Variant& rule : sweep.rules) {
    if (std::ranges::count(entries, rule, &Entry::rule) > 0) continue;
    const bool is_followed = std::ranges::any_of(
        sweep.algorithms.boxes, [&](const Algorithm& one) { return !one.refusal(rule); });
    warn(fmt::format("the {} rule is left out: {}", name_of(rule),
                     is_followed ? "--data has no set with angles, such as aerial"
                                 : "no method in --algo follows it"));
  }
}

Exit run_here(const RunOptions& options, const Sweep& sweep, const Invocation& invocation,
              Record& record) {
  sweep.algorithms.require_named_runnable();
  std::optional<Truth> truth;
  if (options.truth) truth.emplace(*options.truth, options.allow_unmatched);
  std::vector<Entry> entries;
  for (const Sweep::Stop& stop : sweep.stops) add_entries(stop, sweep, options, truth, entries);
  if (!sweep.shard) warn_of_idle_rules(sweep, entries);

  const InterruptWatch watch([&] {
    record.cut_short();
    InterruptWatch::end_process();
  });
  reports::Report part = start_report(options, invocation, sweep);
  part.shard = sweep.shard;
  record.add(part);
  Sampler sampler(options.sampling);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    auto [task, contenders] = entries[i].open();
    if (options.sampling.cold) task.options["cold"] = true;
    const std::optional<double> threshold = reports::without_idle_threshold(task).iou;
    fmt::print(stderr, "[{}/{}] {}, {} {}{}{}\n", i + 1, entries.size(),
               reports::printable(task.dataset), reports::size_text(task),
               reports::nouns_of(task.problem).input,
               threshold && sweep.thresholds.size() > 1 ? fmt::format(", IoU {}", *threshold) : "",
               sweep.rules.size() > 1 ? ", " + reports::rule_text(task) : "");
    part.results = run_contest(task, contenders, sampler);
    record.add(part);
  }
  record.finish();
  if (options.benchmark_json) {
    reports::write_atomically(*options.benchmark_json, sampler.benchmark_json());
  }
  return exit_status(record);
}

// This process leaves the GPU alone, which may admit only one at a time.
Exit run_repeatedly(const RunOptions& options, const Sweep& sweep, const Invocation& invocation,
                    Record& record) {
  if (options.benchmark_json) throw std::invalid_argument("--benchmark-json needs --processes 1");
  for (const std::string& name : inputs_of(options, sweep)) {
    if (std::error_code absent; name == datasets::kStandardInput || fs::is_other(name, absent)) {
      throw std::invalid_argument(name + " can be read only once; --processes needs a file");
    }
  }
  const auto error = run_in_processes(options.processes, invocation.arguments, record);
  return error ? static_cast<Exit>(*error) : exit_status(record);
}

// --threshold is easily taken for the IoU's.
void refuse_idle_edge_options(const EdgeOptions& edges, const Sweep& sweep) {
  const EdgeRule usual;
  const bool is_usual = edges.rule.threshold == usual.threshold &&
                        edges.rule.border == usual.border && edges.rule.step == usual.step;
  const auto is_picture = [&](const std::string& name) {
    return sweep.algorithms.is_picture(name);
  };
  if ((is_usual && !edges.compact) ||
      std::any_of(sweep.datasets.begin(), sweep.datasets.end(), is_picture)) {
    return;
  }
  throw std::invalid_argument(
      "--threshold, --border, --step and --compact are for images only; boxes take --iou");
}

// Each rule takes its own parameters, and some rule must take each.
void validate_rules(const Sweep& sweep, const RunOptions& options) {
  Rule rule = options.shared.rule;
  for (const Variant& variant : sweep.rules) {
    rule.variant = variant;
    for (const double threshold : sweep.thresholds) {
      rule.iou_threshold = threshold;
      validate(rule);
    }
  }
  for (const auto& argument : options.shared.arguments) {
    if (argument.first->section != Parameter::Section::variant) continue;
    const auto with_it = [&](const Variant& variant) {
      return with_arguments({.variant = variant}, {argument});
    };
    const auto takes_it = [&](const Variant& variant) {
      const Variant given = with_it(variant).variant;
      return given == given.without_idle_parameters();
    };
    if (std::ranges::none_of(sweep.rules, takes_it)) validate(with_it(sweep.rules[0]));
  }
}

// Everything that can be refused is, before the first timing.
Exit run(const RunOptions& options, const Invocation& invocation) {
  validate(options.edges.rule);
  const Sweep sweep =
      plan_sweep(options.sweep, options.shared.arguments, invocation, settings_of(options));
  validate_rules(sweep, options);
  if (const std::optional<std::string> path = own_process_report()) {
    Record record({.json = path, .table = false});
    return run_here(options, sweep, invocation, record);
  }
  Record record(options.outputs);
  require_safe_outputs(outputs_of(options, record), inputs_of(options, sweep), options.force);
  refuse_idle_edge_options(options.edges, sweep);
  for (const std::string& warning : sweep.warnings) warn(warning);
  return (options.processes > 1 ? run_repeatedly : run_here)(options, sweep, invocation, record);
}

}  // namespace

Action define_run(CLI::App& command) {
  const auto options = std::make_shared<RunOptions>();
  add_sweep_options(command, options->sweep);
  add_plugin_option(command, options->plugins);
  command.add_option("--json", options->outputs.json, "Write the report here")->type_name("FILE");
  command.add_option("--csv", options->outputs.csv, "Write a row for each result here")
      ->type_name("FILE");
  command
      .add_option("--benchmark-json", options->benchmark_json,
                  "Write Google Benchmark's own JSON here")
      ->type_name("FILE");
  command.add_flag("--force", options->force, kForceHelp);
  add_options_but_iou(command, options->shared);
  add_variant_options(command, options->shared, &options->sweep.values);
  CLI::Option* const truth =
      command
          .add_option(
              "--truth", options->truth,
              "COCO annotations or a folder of YOLO labels, for each answer's AP and recall")
          ->type_name("PATH");
  command
      .add_flag("--allow-unmatched", options->allow_unmatched,
                "Score in spite of classes and images that only the data or the annotations have")
      ->needs(truth);
  add_threads_option(command, options->shared);
  add_edge_rule_options(command, options->edges.rule);
  command.add_flag("--compact", options->edges.compact,
                   "Time the list of edges instead of the dense maps");
  command.add_flag("--cold", options->sampling.cold, "Flush the caches before each sample");
  command.add_flag("--transfers", options->boxes.transfers,
                   "Include the copies to and from the GPU");
  command
      .add_option("--processes", options->processes,
                  "Repeat the run in this many fresh processes, as compare needs")
      ->transform(whole_number(1, reports::kMaxProcesses))
      ->capture_default_str();
  command
      .add_option("--samples", options->sampling.samples,
                  "Most samples of one algorithm on one set")
      ->transform(whole_number(1, 1'000'000))
      ->capture_default_str();
  command
      .add_option("--seconds", options->sampling.seconds,
                  "About how long to sample one algorithm on one set")
      ->check(positive_seconds())
      ->capture_default_str();
  command
      .add_option("--max-call-seconds", options->boxes.max_call_seconds,
                  "On a large set, skip an algorithm whose one call would take longer")
      ->check(positive_seconds())
      ->capture_default_str();
  command.add_option("--check-by", options->check_by, "What answers are checked against")
      ->check(CLI::IsMember({"auto", "reference", "certificate"}))
      ->capture_default_str();
  return [options](Invocation invocation) {
    // A plug-in runs whatever --algo names.
    const std::vector<Algorithm> all = with_plugins(invocation.algorithms, options->plugins);
    for (const Algorithm& added : std::span(all).subspan(invocation.algorithms.size())) {
      options->sweep.algorithms.push_back(added.name);
    }
    invocation.algorithms = all;
    return run(*options, invocation);
  };
}

}  // namespace nms::harness
