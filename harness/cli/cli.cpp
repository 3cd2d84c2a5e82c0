#include "harness/cli/cli.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <system_error>

#include "harness/cli/commands.hpp"
#include "harness/trial.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

struct Command {
  const char* name;
  const char* summary;
  Action (*define)(CLI::App&);
};

constexpr auto kCommands = std::to_array<Command>({
    {"run", "Cross-check algorithms, then time them (the default command)", define_run},
    {"list", "Show the algorithms and the data sets", define_list},
    {"apply", "Print the kept row numbers of one box set", define_apply},
    {"verify", "Judge someone else's answer on a box set, and explain it", define_verify},
    {"conform", "Test someone else's program or plug-in", define_conform},
    {"inspect", "Show what in a box set makes implementations disagree", define_inspect},
    {"libraries", "Write a page on each installed library's conventions, faults and speed",
     define_libraries},
    {"edges", "Print the sub-pixel edges of an image", define_edges},
    {"export", "Write a box set as .npz or CSV", define_export},
    {"gate", "Time an old and a new version in turn, and judge the change", define_gate},
    {"compare", "Judge a report against a baseline: the regression gate", define_compare},
    {"report", "Make a page with charts, Markdown or CSV from reports", define_report},
});

std::vector<std::string> with_command(std::vector<std::string> arguments) {
  if (arguments.empty()) return {"--help"};
  const std::string first = arguments[0];
  if (first == "-h" || first == "--help" || first == "--version") return arguments;
  if (first.starts_with('-')) arguments.insert(arguments.begin(), "run");
  return arguments;
}

Exit dispatch(const Invocation& invocation) {
  CLI::App app("Cross-checks and times non-maximum suppression.", "nms-bench");
  app.set_version_flag("--version", "nms-bench " NMS_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Start with: nms-bench --algo all\nOptions of a command: nms-bench run --help");
  std::map<const CLI::App*, Action> actions;
  for (const auto& [name, summary, define] : kCommands) {
    if (define == define_edges && invocation.edge_algorithms.empty()) continue;
    CLI::App* command = app.add_subcommand(name, summary)->footer("");
    actions[command] = define(*command);
  }

  std::vector<std::string> arguments = with_command(invocation.arguments);
  std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return Exit::fine;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(fmt::format("{} (see --help)", error.what()));
  }
  return actions.at(app.get_subcommands().at(0))(invocation);
}

int fail(Exit status, const char* cause) {
  std::fprintf(stderr, "nms-bench: %s\n", reports::printable(cause).c_str());
  return static_cast<int>(status);
}

}  // namespace

int run_cli(const std::vector<std::string>& arguments, std::span<const Algorithm> algorithms,
            std::span<const EdgeAlgorithm> edge_algorithms,
            std::span<const HeadAlgorithm> head_algorithms) {
  try {
    const Exit status = dispatch({arguments, algorithms, edge_algorithms, head_algorithms});
    if (std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
    return static_cast<int>(status);
  } catch (const std::invalid_argument& error) {
    return fail(Exit::bad_input, error.what());
  } catch (const WrongAnswer& error) {
    return fail(Exit::wrong_answer, error.what());
  } catch (const std::bad_alloc&) {
    return fail(Exit::machine_fault, "out of memory");
  } catch (const std::exception& error) {
    return fail(Exit::machine_fault, error.what());
  }
}

}  // namespace nms::harness
