#include "harness/cli/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "datasets/catalog.hpp"
#include "datasets/images/catalog.hpp"
#include "harness/contestants/method.hpp"

namespace nms::harness {
namespace {

using Names = Selection::Names;

bool contains(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

template <class AnyAlgorithm>
void add_names(std::span<const AnyAlgorithm> algorithms, Names& names) {
  for (const AnyAlgorithm& algorithm : algorithms) names.push_back(algorithm.name);
}

// Replaces "all" and "peers" by what they stand for, and drops repeats.
Names spelt_out(const Names& names, const Names& all) {
  Names libraries;
  for (const Peer& peer : peers()) libraries.push_back(peer.name());
  Names each;
  for (const std::string& name : names) {
    for (const std::string& one : name == "all" ? all : name == "peers" ? libraries : Names{name}) {
      if (!contains(each, one)) each.push_back(one);
    }
  }
  return each;
}

}  // namespace

Selection::Selection(const Names& names, std::span<const Algorithm> known_for_boxes,
                     const Contestants& plugins, std::span<const EdgeAlgorithm> known_for_edges,
                     const PythonOptions& python)
    : named_(names), knows_edges_(!known_for_edges.empty()) {
  Names known;
  add_names(known_for_boxes, known);
  const auto name_of_plugin = [](const auto& plugin) { return plugin->traits.name; };
  std::ranges::transform(plugins, std::back_inserter(known), name_of_plugin);
  add_names(known_for_edges, known);
  for (const std::string& name : spelt_out(names, known)) {
    const auto method = std::ranges::find(known_for_boxes, name, &Algorithm::name);
    const auto plugin = std::ranges::find(plugins, name, name_of_plugin);
    const auto for_edges = std::ranges::find(known_for_edges, name, &EdgeAlgorithm::name);
    if (method != known_for_boxes.end()) {
      boxes.push_back(std::make_shared<MethodContestant>(*method));
    } else if (plugin != plugins.end()) {
      boxes.push_back(*plugin);
    } else if (for_edges != known_for_edges.end()) {
      edges.push_back(*for_edges);
    } else if (const auto contestant = python_contestant(name, python)) {
      boxes.push_back(contestant);
    } else if (name.find(':') != std::string::npos) {
      throw std::invalid_argument(
          fmt::format("unknown algorithm '{0}'; a Python function is python:{0}", name));
    } else {
      throw std::invalid_argument(
          fmt::format("unknown algorithm '{}'; choose from {}, python:MODULE:FUNCTION", name,
                      fmt::join(spelt_out({"all", "peers"}, known), ", ")));
    }
  }
}

bool Selection::is_named(const std::string& algorithm) const { return contains(named_, algorithm); }

bool Selection::start(const Rule& rule) const {
  for (const EdgeAlgorithm& algorithm : edges) {
    if (is_named(algorithm.name)) require_runnable(algorithm);
  }
  bool has_gpu_method = false;
  std::size_t unable = 0;
  for (const std::shared_ptr<Contestant>& one : boxes) {
    const std::optional<std::string> reason = one->start(rule);
    if (reason) ++unable;
    if (unable == boxes.size() && edges.empty() && one->is_in_python())
      throw std::invalid_argument(fmt::format("nothing to run: {}: {}", one->traits.name, *reason));
    if (one->is_in_python()) continue;
    if (reason && is_named(one->traits.name))
      throw std::invalid_argument(one->traits.name + " cannot run here: " + *reason);
    has_gpu_method |= !reason && one->traits.device == Device::cuda;
  }
  return has_gpu_method;
}

void Selection::keep_followers(const std::vector<Variant>& rules) {
  const auto drop = [&](const std::string& name, const std::string& lack) {
    if (is_named(name))
      throw std::invalid_argument(
          fmt::format("{} {}; `nms-bench list` names those for --rule", name, lack));
    return true;
  };
  std::erase_if(edges, [&](const EdgeAlgorithm& one) { return drop(one.name, "is for edges"); });
  std::erase_if(boxes, [&](const std::shared_ptr<Contestant>& one) {
    return std::ranges::all_of(
               rules, [&](const Variant& rule) { return one->refusal(rule).has_value(); }) &&
           drop(one->traits.name, one->refusal(rules[0]).value_or(""));
  });
}

Names Selection::default_datasets() const {
  if (boxes.empty()) return datasets::scene_names();
  Names names = datasets::default_names();
  if (!edges.empty()) names.push_back(datasets::scene_names().front());
  return names;
}

bool Selection::is_picture(const std::string& dataset) const {
  if (!knows_edges_) return false;
  if (datasets::names_picture(dataset)) return true;
  // A pipe or a mistyped name could be either, so the algorithms decide.
  std::error_code absent;
  return boxes.empty() && !std::filesystem::is_regular_file(dataset, absent) &&
         !std::filesystem::is_directory(dataset, absent) && !datasets::is_built_in(dataset);
}

Names Selection::drop_unmatched(Names& datasets) const {
  Names matched;
  Names warnings;
  for (const std::string& name : datasets) {
    const bool picture = is_picture(name);
    if (picture ? !edges.empty() : !boxes.empty()) {
      matched.push_back(name);
    } else {
      warnings.push_back(name + (picture ? " is an image, and --algo has no edge method"
                                         : " is not an image, and --algo has only edge methods"));
    }
  }
  if (matched.empty()) throw std::invalid_argument("nothing to run: " + warnings.at(0));
  datasets = matched;

  const auto pictures = std::count_if(matched.begin(), matched.end(),
                                      [&](const std::string& name) { return is_picture(name); });
  const auto note_idle = [&](const std::string& name, const char* lack) {
    if (is_named(name)) warnings.push_back(fmt::format("--data has no {} for {}", lack, name));
  };
  for (const EdgeAlgorithm& algorithm : edges) {
    if (pictures == 0) note_idle(algorithm.name, "image");
  }
  for (const std::shared_ptr<Contestant>& one : boxes) {
    if (pictures == std::ssize(matched)) note_idle(one->traits.name, "box set");
  }
  return warnings;
}

}  // namespace nms::harness
