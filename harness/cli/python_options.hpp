// The options for implementations in Python, which `run` and `conform` share.
#pragma once

#include <CLI/App.hpp>

#include "harness/cli/options.hpp"
#include "harness/contestants/answer_forms.hpp"
#include "harness/contestants/python.hpp"

namespace nms::harness {

inline void add_python_options(CLI::App& command, PythonOptions& options, bool& any_order) {
  constexpr const char* kGroup = "Libraries and your own code";
  command.add_option("--python", options.python, "The interpreter that has the libraries")
      ->type_name("PROGRAM")
      ->default_str("$NMS_BENCH_PYTHON, or python3")
      ->group(kGroup);
  command
      .add_option("--arrays", options.arrays, "What your function takes (default: found by trying)")
      ->check(CLI::IsMember({"numpy", "torch", "torch-cuda", "cupy", "jax"}))
      ->group(kGroup);
  command
      .add_option("--answer", options.answer, "What your code returns (default: found by trying)")
      ->check(
          CLI::IsMember(std::vector<std::string>(kAnswerFormNames.begin(), kAnswerFormNames.end())))
      ->group(kGroup);
  command.add_flag("--any-order", any_order, "Judge which rows are kept, not their order")
      ->group(kGroup);
}

inline PythonOptions completed(PythonOptions options, const SharedOptions& shared,
                               double max_call_seconds) {
  options.threads = shared.threads;
  options.max_call_seconds = max_call_seconds;
  options.passes_keywords = !shared.arguments.contains(find_parameter("like"));
  return options;
}

}  // namespace nms::harness
