#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "algorithms/registry.hpp"
#include "datasets/catalog.hpp"
#include "harness/boxes/contenders.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/options.hpp"
#include "harness/contest.hpp"
#include "harness/machine.hpp"
#include "reports/atomic_file.hpp"
#include "reports/json.hpp"
#include "reports/table.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

struct RunOptions {
  Names algorithms = {"all"};
  Names data = {"all"};
  std::optional<std::string> json{};
  std::optional<std::string> benchmark_json{};
  std::string check_by = "auto";
  SharedOptions shared{};
  BoxOptions boxes{};
  SamplingOptions sampling{};
};

// Splits at commas, except in the name of a file, expands "all" and drops repeats.
Names expand(const char* option, const Names& lists, const Names& all) {
  Names names;
  for (const std::string& list : lists) {
    std::error_code ignored;
    for (const std::string& item :
         fs::exists(list, ignored) ? Names{list} : CLI::detail::split(list, ',')) {
      const std::string trimmed = CLI::detail::trim_copy(item);
      for (const std::string& name : trimmed == "all" ? all : Names{trimmed}) {
        if (!name.empty() && std::count(names.begin(), names.end(), name) == 0)
          names.push_back(name);
      }
    }
  }
  if (names.empty()) throw std::invalid_argument(fmt::format("{} needs a name", option));
  return names;
}

// "all" brings in what cannot run here, to be listed as skipped; naming it is an error.
std::vector<Algorithm> choose_algorithms(const Names& lists, std::span<const Algorithm> known) {
  for (const std::string& name : expand("--algo", lists, {"all"})) {
    if (name != "all") find_runnable(name, known);
  }
  Names all;
  for (const Algorithm& algorithm : known) all.push_back(algorithm.name);
  std::vector<Algorithm> chosen;
  for (const std::string& name : expand("--algo", lists, all)) {
    chosen.push_back(find_algorithm(name, known));
  }
  return chosen;
}

void require_safe_outputs(const RunOptions& options, Names taken) {
  for (const auto& output : {options.json, options.benchmark_json}) {
    if (!output) continue;
    reports::require_writable(*output);
    for (const std::string& other : taken) {
      if (fs::weakly_canonical(fs::absolute(*output)) ==
          fs::weakly_canonical(fs::absolute(other))) {
        throw std::invalid_argument(*output + " is named twice, and would be overwritten");
      }
    }
    taken.push_back(*output);
  }
}

BoxOptions box_options(const RunOptions& options) {
  BoxOptions boxes = options.boxes;
  boxes.rule = options.shared.rule;
  boxes.max_workspace = options.shared.max_workspace;
  boxes.threads = options.shared.threads;
  if (options.check_by == "reference") boxes.check_by = CheckBy::reference;
  if (options.check_by == "certificate") boxes.check_by = CheckBy::certificate;
  return boxes;
}

reports::Report start_report(const RunOptions& options, const Invocation& invocation,
                             std::span<const Algorithm> algorithms) {
  const bool uses_gpu =
      std::any_of(algorithms.begin(), algorithms.end(), [](const auto& algorithm) {
        return algorithm.device == Device::cuda && !algorithm.unavailable_reason();
      });
  Names command = invocation.arguments;
  command.insert(command.begin(), "nms-bench");
  return {.version = NMS_VERSION,
          .started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
          .command = command,
          .options = {{"seed", options.shared.seed},
                      {"samples", std::int64_t{options.sampling.samples}},
                      {"seconds", options.sampling.seconds},
                      {"max_workspace", options.shared.max_workspace},
                      {"max_call_seconds", options.boxes.max_call_seconds}},
          .machine = describe_machine(uses_gpu)};
}

Exit exit_status(const std::vector<reports::Result>& results) {
  const auto any = [&](reports::Status status) {
    return std::any_of(results.begin(), results.end(),
                       [&](const reports::Result& result) { return result.status == status; });
  };
  if (any(reports::Status::wrong)) return Exit::wrong_answer;
  return any(reports::Status::failed) ? Exit::machine_fault : Exit::fine;
}

Exit run(const RunOptions& options, const Invocation& invocation) {
  // Everything that can be refused is, before the first timing.
  validate(options.shared.rule);
  const auto algorithms = choose_algorithms(options.algorithms, invocation.algorithms);
  const Names names = expand("--data", options.data, datasets::default_names());
  std::vector<datasets::BoxSet<float>> sets;
  for (const std::string& name : names) sets.push_back(load_set(name, options.shared));
  require_safe_outputs(options, names);

  reports::Report report = start_report(options, invocation, algorithms);
  const BoxOptions boxes = box_options(options);
  Sampler sampler(options.sampling);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    fmt::print(stderr, "[{}/{}] {}, {} boxes\n", i + 1, sets.size(), reports::printable(names[i]),
               reports::with_commas(sets[i].size()));
    reports::Task task = box_task(names[i], sets[i], boxes);
    if (options.sampling.cold) task.options["cold"] = true;
    const auto results = run_contest(task, box_contenders(algorithms, sets[i], boxes), sampler);
    report.results.insert(report.results.end(), results.begin(), results.end());
  }

  fmt::print("{}", reports::to_table(report));
  if (options.json) reports::write_atomically(*options.json, reports::to_json_text(report));
  if (options.benchmark_json) {
    reports::write_atomically(*options.benchmark_json, sampler.benchmark_json());
  }
  return exit_status(report.results);
}

}  // namespace

Action define_run(CLI::App& command) {
  const auto options = std::make_shared<RunOptions>();
  const CLI::Validator seconds(
      [](const std::string& text) {
        double value = 0;
        return CLI::detail::lexical_cast(text, value) && value > 0
                   ? ""
                   : "'" + text + "' is not a number of seconds above 0";
      },
      "");
  command.add_option("--algo", options->algorithms, "Comma-separated algorithms")
      ->default_str("all");
  command
      .add_option("--data", options->data,
                  "Comma-separated recorded sets, files, and generators as NAME[:N[:CLASSES]]")
      ->default_str("all");
  command.add_option("--json", options->json, "Write the report here")->type_name("FILE");
  command
      .add_option("--benchmark-json", options->benchmark_json,
                  "Write Google Benchmark's own JSON here")
      ->type_name("FILE");
  add_shared_options(command, options->shared);
  add_threads_option(command, options->shared);
  command.add_flag("--cold", options->sampling.cold, "Flush the caches before each sample");
  command.add_flag("--transfers", options->boxes.transfers,
                   "Include the copies to and from the GPU");
  command
      .add_option("--samples", options->sampling.samples,
                  "Most samples of one algorithm on one set")
      ->transform(whole_number(1, 1'000'000))
      ->capture_default_str();
  command
      .add_option("--seconds", options->sampling.seconds,
                  "About how long to sample one algorithm on one set")
      ->check(seconds)
      ->capture_default_str();
  command
      .add_option("--max-call-seconds", options->boxes.max_call_seconds,
                  "On a large set, skip an algorithm whose one call would take longer")
      ->check(seconds)
      ->capture_default_str();
  command.add_option("--check-by", options->check_by, "What answers are checked against")
      ->check(CLI::IsMember({"auto", "reference", "certificate"}))
      ->capture_default_str();
  return [options](const Invocation& invocation) { return run(*options, invocation); };
}

}  // namespace nms::harness
