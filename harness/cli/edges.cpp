#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <filesystem>

#include "algorithms/registry.hpp"
#include "datasets/images/catalog.hpp"
#include "datasets/images/overlay.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/edge_options.hpp"
#include "harness/cli/files.hpp"
#include "harness/cli/options.hpp"
#include "harness/cli/selection.hpp"
#include "harness/edges/prepared_call.hpp"
#include "reports/atomic_file.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

using Edges = std::vector<Edge<double>>;

struct EdgesOptions {
  std::string image{};
  std::string algorithm = "edge-cpu-tuned";
  std::optional<std::string> overlay{};
  bool force = false;
  EdgeRule rule{};
  SharedOptions shared{};
};

template <class T>
Edges edges_in_pixels(const EdgeAlgorithm& algorithm, const datasets::Picture& picture,
                      const EdgeRule& rule) {
  using datasets::kSamplesPerPixel;
  Edges edges;
  for (const auto& [x, y, strength] :
       find_edges(algorithm, datasets::gradient_of<T>(picture.image, picture.grid), rule)) {
    edges.push_back({x / kSamplesPerPixel, y / kSamplesPerPixel, strength});
  }
  return edges;
}

// The frame cuts shapes off, so the edges whose filter reaches it are not judged.
void tell_error(const datasets::Picture& picture, const Edges& edges) {
  constexpr double kMargin = datasets::kFilterRadius + 1;
  std::int64_t judged = 0;
  double sum = 0;
  double largest = 0;
  for (const auto& [x, y, strength] : edges) {
    if (std::min({x, y, picture.image.width - 1 - x, picture.image.height - 1 - y}) < kMargin)
      continue;
    const double error = std::abs(picture.depth(x, y));
    ++judged;
    sum += error;
    largest = std::max(largest, error);
  }
  if (judged == 0) return;
  fmt::print(stderr,
             "Distance from the true outline, over {} clear of the frame: mean {:.4f} px, largest "
             "{:.4f} px\n",
             reports::count_text(judged, "edge", "edges"), sum / static_cast<double>(judged),
             largest);
}

Exit print_edges(const EdgesOptions& options, const Invocation& invocation) {
  validate(options.rule);
  const EdgeAlgorithm& algorithm =
      find_edge_algorithm(options.algorithm, invocation.edge_algorithms);
  require_runnable(algorithm);
  if (options.overlay &&
      CLI::detail::to_lower(std::filesystem::path(*options.overlay).extension()) != ".png") {
    throw std::invalid_argument(*options.overlay + ": the overlay's name must end in .png");
  }
  require_safe_outputs({{options.overlay, OutputKind::overlay}}, {options.image}, options.force);

  const datasets::Picture picture = datasets::load_picture(options.image, options.shared.seed);
  const Edges edges = options.shared.precision == Precision::f32
                          ? edges_in_pixels<float>(algorithm, picture, options.rule)
                          : edges_in_pixels<double>(algorithm, picture, options.rule);
  // First, so that a closed pipe cannot cost them.
  if (options.overlay)
    reports::write_atomically(*options.overlay, overlay_png(picture.image, edges));
  if (picture.depth) tell_error(picture, edges);
  fmt::print("x,y,strength\n");
  for (const auto& [x, y, strength] : edges) fmt::print("{:.6f},{:.6f},{:.6f}\n", x, y, strength);
  return Exit::fine;
}

}  // namespace

void add_edge_rule_options(CLI::App& command, EdgeRule& rule) {
  const CLI::Validator samples = whole_number(1, kLongestGridSide);
  command.add_option("--threshold", rule.threshold, "An edge's gradient magnitude is above this")
      ->check(CLI::Number.description(""))
      ->capture_default_str();
  command.add_option("--border", rule.border, "Samples on each side that are never edges")
      ->transform(samples)
      ->capture_default_str();
  command.add_option("--step", rule.step, "How many samples away an edge's neighbours lie")
      ->transform(samples)
      ->capture_default_str();
}

Action define_edges(CLI::App& command) {
  const auto options = std::make_shared<EdgesOptions>();
  command
      .add_option("IMAGE", options->image, "A PNG, JPEG or PGM file, or an edge set as NAME[:SIDE]")
      ->transform(typed_set_name)
      ->required();
  command.add_option("--algo", options->algorithm, "The algorithm")->capture_default_str();
  command.add_option("--overlay", options->overlay, "Draw the edges over the image, as a PNG")
      ->type_name("FILE");
  command.add_flag("--force", options->force, kForceHelp);
  add_edge_rule_options(command, options->rule);
  add_precision_option(command, options->shared.precision, "f64");
  add_seed_option(command, options->shared);
  return [options](const Invocation& invocation) { return print_edges(*options, invocation); };
}

}  // namespace nms::harness
