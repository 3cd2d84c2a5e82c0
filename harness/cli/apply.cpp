#include <fmt/format.h>

#include "algorithms/registry.hpp"
#include "harness/checking/hashes.hpp"
#include "harness/cli/as_recorded.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/files.hpp"
#include "harness/cli/options.hpp"
#include "harness/cli/rule_options.hpp"
#include "harness/contestants/method.hpp"
#include "harness/plugins/plugin_answer.hpp"

namespace nms::harness {
namespace {

struct ApplyOptions {
  std::string data{};
  std::optional<std::string> algorithm{};
  std::vector<std::string> plugins{};
  bool lists_owners = false;
  SharedOptions shared{};
};

template <class T>
Kept<T> kept_by_plugin(const Plugin& plugin, const datasets::BoxSet<T>& set, const Rule& rule) {
  PreparedCall<T> call(plugin.algorithm, set, rule, make_backend(plugin.algorithm.device), false,
                       output_layout<T>(plugin, rule));
  call.poison();
  call.call();
  const auto right = [&] { return apply_rule(set.view(), rule); };
  return as_kept<T>(read_answer<T>(plugin, call, set, rule, false, right));
}

template <class T>
Kept<T> kept_rows(const Algorithm& algorithm, const std::vector<Plugin>& plugins,
                  const datasets::BoxSet<T>& set, const ApplyOptions& options) {
  const SharedOptions& shared = options.shared;
  if (const auto reason = refusal(algorithm, set, shared.rule, shared.max_workspace)) {
    throw std::invalid_argument(fmt::format("{} {}", algorithm.name, *reason));
  }
  for (const Plugin& plugin : plugins) {
    if (plugin.algorithm.name == algorithm.name) return kept_by_plugin(plugin, set, shared.rule);
  }
  return score_once(algorithm, set, shared.rule, shared.threads);
}

std::string owners_text(const Rows& owners) {
  std::string text;
  for (std::size_t row = 0; row < owners.size(); ++row)
    text += fmt::format("{} {}\n", row, owners[row]);
  return text;
}

Exit apply(ApplyOptions options, const Invocation& invocation) {
  SharedOptions& shared = options.shared = as_recorded(options.data, options.shared);
  shared.rule.gives_owners = options.lists_owners;
  const std::vector<Plugin> plugins = load_plugins(options.plugins, invocation.algorithms);
  std::vector<Algorithm> all(invocation.algorithms.begin(), invocation.algorithms.end());
  for (const Plugin& plugin : plugins) all.push_back(plugin.algorithm);
  if (!options.algorithm && !options.plugins.empty()) options.algorithm = all.back().name;
  // Starting a GPU takes longer than most files do.
  const std::string usual = tuned_algorithm(Device::cpu).name;
  const Algorithm& algorithm = find_runnable(options.algorithm.value_or(usual), all);
  const auto solve = [&](const auto& loaded) {
    const auto answer = kept_rows(algorithm, plugins, loaded.set, options);
    return options.lists_owners ? owners_text(answer.owners) : answer_text(answer);
  };
  fmt::print("{}", std::visit(solve, load_under_rule(options.data, shared)));
  return Exit::fine;
}

}  // namespace

Action define_apply(CLI::App& command) {
  const auto options = std::make_shared<ApplyOptions>();
  command.add_option("FILE", options->data, "A file of boxes, or the name of a data set")
      ->transform(typed_set_name)
      ->required();
  command.add_option("--algo", options->algorithm, "The algorithm")->default_str("cpu-tuned");
  command.add_flag("--owners", options->lists_owners,
                   "Print each row with the kept row that it belongs to, or -1");
  add_plugin_option(command, options->plugins);
  add_shared_options(command, options->shared);
  add_variant_options(command, options->shared);
  add_threads_option(command, options->shared);
  return [options](const Invocation& invocation) { return apply(*options, invocation); };
}

}  // namespace nms::harness
