// A subcommand adds its options to the parser and returns what to do once they are parsed.
// Bad usage or input is a std::invalid_argument.
#pragma once

#include <CLI/App.hpp>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "algorithms/algorithm.hpp"
#include "algorithms/edges/algorithm.hpp"
#include "algorithms/heads/detect.hpp"

namespace nms::harness {

enum class Exit { fine = 0, wrong_answer = 1, bad_input = 2, slower = 3, machine_fault = 4 };

struct Invocation {
  std::vector<std::string> arguments;
  std::span<const Algorithm> algorithms;
  std::span<const EdgeAlgorithm> edge_algorithms{};
  std::span<const HeadAlgorithm> head_algorithms{};
};

using Action = std::function<Exit(const Invocation&)>;

Action define_run(CLI::App& command);
Action define_list(CLI::App& command);
Action define_apply(CLI::App& command);
Action define_verify(CLI::App& command);
Action define_conform(CLI::App& command);
Action define_inspect(CLI::App& command);
Action define_libraries(CLI::App& command);
Action define_edges(CLI::App& command);
Action define_export(CLI::App& command);
Action define_gate(CLI::App& command);
Action define_compare(CLI::App& command);
Action define_report(CLI::App& command);

}  // namespace nms::harness
