#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <map>

#include "harness/checking/hashes.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/files.hpp"
#include "reports/atomic_file.hpp"
#include "reports/csv.hpp"
#include "reports/join.hpp"
#include "reports/json.hpp"
#include "reports/page/page.hpp"

namespace nms::harness {
namespace {

namespace fs = std::filesystem;

struct ReportOptions {
  std::vector<std::string> inputs{};
  std::optional<std::string> html{};
  std::optional<std::string> markdown{};
  std::optional<std::string> csv{};
  std::optional<std::string> json{};
  bool force = false;
};

std::vector<reports::Report> read_distinct(const std::vector<std::string>& paths) {
  std::vector<reports::Report> runs;
  std::map<std::string, std::string> path_by_hash;
  for (const std::string& path : paths) {
    reports::Report run = reports::read_report(path);
    const auto [first, is_new] = path_by_hash.try_emplace(text_sha256(to_json_text(run)), path);
    if (!is_new) {
      warn(fmt::format("{} repeats {}, and is left out", path, first->second));
      continue;
    }
    if (run.partial) warn(path + " is partial");
    runs.push_back(std::move(run));
  }
  return runs;
}

fs::path chart_folder_for(const fs::path& markdown) {
  fs::path folder = markdown.parent_path() / (markdown.stem().string() + "-charts");
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw std::invalid_argument(folder.string() + " is in the way of the charts' folder");
  }
  return folder;
}

using Files = std::vector<std::pair<fs::path, std::string>>;

void add_markdown(const std::vector<reports::Report>& runs, const fs::path& path, bool force,
                  Files& files) {
  const fs::path folder = chart_folder_for(path);
  const reports::MarkdownPage page = reports::to_markdown(runs, folder.filename());
  for (const auto& [name, svg] : page.charts) {
    if (!force) reports::require_replaceable(folder / name, OutputKind::drawing);
    files.emplace_back(folder / name, svg);
  }
  files.emplace_back(path, page.text);
}

Exit report(const ReportOptions& options) {
  if (!options.html && !options.markdown && !options.csv && !options.json) {
    throw std::invalid_argument("report needs an output: --html, --markdown, --csv or --json");
  }
  const std::vector<reports::Report> runs = read_distinct(options.inputs);
  require_safe_outputs({{options.html, OutputKind::html},
                        {options.markdown, OutputKind::markdown},
                        {options.csv, OutputKind::csv},
                        {options.json, OutputKind::json}},
                       options.inputs, options.force);

  // Check every output before writing any.
  Files files;
  if (options.json) {
    const reports::Report whole = reports::join(runs);
    if (!options.force) reports::require_no_loss(whole, *options.json);
    files.emplace_back(*options.json, to_json_text(whole));
  }
  if (options.csv) files.emplace_back(*options.csv, reports::to_csv(runs));
  if (options.html) files.emplace_back(*options.html, reports::to_html(runs));
  if (options.markdown) add_markdown(runs, *options.markdown, options.force, files);
  for (const std::string& gap : reports::missing_shards(runs)) warn(gap);
  for (const auto& [path, contents] : files) {
    if (path.has_parent_path()) fs::create_directory(path.parent_path());
    reports::write_atomically(path, contents);
  }
  return Exit::fine;
}

}  // namespace

Action define_report(CLI::App& command) {
  const auto options = std::make_shared<ReportOptions>();
  command
      .add_option("RUN", options->inputs, "Reports of runs, shards and peers, from any machines")
      ->required();
  const auto add_output = [&](const char* name, auto& path, const char* help) {
    command.add_option(name, path, help)->type_name("FILE");
  };
  add_output("--html", options->html, "Write one self-contained page");
  add_output("--markdown", options->markdown,
             "Write Markdown, and its charts in a folder beside it");
  add_output("--csv", options->csv, "Write a row for each result");
  add_output("--json", options->json, "Join the reports of one machine and commit into one");
  command.add_flag("--force", options->force, kForceHelp);
  return [options](const Invocation& /*invocation*/) { return report(*options); };
}

}  // namespace nms::harness
