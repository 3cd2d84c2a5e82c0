#include "harness/cli/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "datasets/catalog.hpp"
#include "datasets/images/catalog.hpp"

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

template <class AnyAlgorithm>
void choose(const std::string& name, std::span<const AnyAlgorithm> known,
            std::vector<AnyAlgorithm>& chosen) {
  for (const AnyAlgorithm& algorithm : known) {
    const auto is_it = [&](const AnyAlgorithm& other) { return other.name == algorithm.name; };
    if ((name == "all" || name == algorithm.name) &&
        std::none_of(chosen.begin(), chosen.end(), is_it)) {
      chosen.push_back(algorithm);
    }
  }
}

}  // namespace

Selection::Selection(const Names& names, std::span<const Algorithm> known_for_boxes,
                     std::span<const EdgeAlgorithm> known_for_edges)
    : named_(names), knows_edges_(!known_for_edges.empty()) {
  Names known;
  add_names(known_for_boxes, known);
  add_names(known_for_edges, known);
  for (const std::string& name : names) {
    if (name != "all" && !contains(known, name)) {
      throw std::invalid_argument(
          fmt::format("unknown algorithm '{}'; choose from {}", name, fmt::join(known, ", ")));
    }
    choose(name, known_for_boxes, boxes);
    choose(name, known_for_edges, edges);
  }
}

bool Selection::is_named(const std::string& algorithm) const { return contains(named_, algorithm); }

void Selection::require_named_runnable() const {
  const auto require = [&](const auto& algorithm) {
    if (is_named(algorithm.name)) require_runnable(algorithm);
  };
  std::for_each(boxes.begin(), boxes.end(), require);
  std::for_each(edges.begin(), edges.end(), require);
}

void Selection::keep_followers(const std::vector<Variant>& rules) {
  const auto drop = [&](const std::string& name, const std::string& lack) {
    if (is_named(name))
      throw std::invalid_argument(
          fmt::format("{} {}; `nms-bench list` names those for --rule", name, lack));
    return true;
  };
  std::erase_if(edges, [&](const EdgeAlgorithm& one) { return drop(one.name, "is for edges"); });
  std::erase_if(boxes, [&](const Algorithm& one) {
    return std::ranges::all_of(
               rules, [&](const Variant& rule) { return one.refusal(rule).has_value(); }) &&
           drop(one.name, one.refusal(rules[0]).value_or(""));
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
  const auto note_idle = [&](const auto& algorithms, const char* lack) {
    for (const auto& algorithm : algorithms) {
      if (is_named(algorithm.name))
        warnings.push_back(fmt::format("--data has no {} for {}", lack, algorithm.name));
    }
  };
  if (pictures == 0) note_idle(edges, "image");
  if (pictures == std::ssize(matched)) note_idle(boxes, "box set");
  return warnings;
}

}  // namespace nms::harness
