// Turns the two names that a user gives to `gate` into the commands that time them.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "algorithms/algorithm.hpp"
#include "harness/running/processes.hpp"

namespace nms::harness {

struct NamedSide {
  std::string name{};  // A Python function, a plug-in, a library, a method or a program.
  std::optional<std::string> python{};
};

struct Side {
  std::string role{};   // "old" or "new".
  std::string title{};  // For messages, as in "the old function".
  Launch launch{};      // Of `run`, lacking only --json.
  // The name for its results, which both sides share. A program's results keep their own.
  std::optional<std::string> algorithm{};
};

using Sides = std::array<Side, 2>;  // The old one first.

// The words among run's options that could name a file.
std::vector<std::string> possible_inputs(const std::vector<std::string>& run_options);

// Throws std::invalid_argument for what can be refused without timing anything.
Sides plan_sides(const std::array<NamedSide, 2>& named, const std::vector<std::string>& run_options,
                 std::span<const Algorithm> built_in, Launcher& launcher);

}  // namespace nms::harness
