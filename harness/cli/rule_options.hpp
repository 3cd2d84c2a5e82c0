// --like, the flags for its parts, and the class shift.
#pragma once

#include <CLI/App.hpp>
#include <optional>
#include <string>

#include "algorithms/rule.hpp"
#include "harness/boxes/class_shift.hpp"

namespace nms::harness {

// Takes the command's callback, which completes `rule` once its other options have been parsed.
void add_convention_options(CLI::App& command, Rule& rule, std::optional<ClassShift>& shift);

// The parameters of the rules beside greedy.
void add_variant_options(CLI::App& command, Variant& variant);

// Those and --rule, for a subcommand that takes one rule.
void add_rule_option(CLI::App& command, Variant& variant);

// Throws std::invalid_argument if the rule has no answer on the set of this name, or the angles'
// unit is in doubt.
template <class T>
void require_suitable(const std::string& name, const datasets::BoxSet<T>& set, const Rule& rule);

}  // namespace nms::harness
