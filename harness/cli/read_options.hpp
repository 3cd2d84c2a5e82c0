// The options that say how to read a user's file.
#pragma once

#include <CLI/App.hpp>
#include <string>

#include "datasets/read_options.hpp"

namespace nms::harness {

void add_read_options(CLI::App& command, datasets::ReadOptions& options);

// Differs for any two that read a file differently, and is empty for the defaults.
std::string reading_key(const datasets::ReadOptions& options);

}  // namespace nms::harness
