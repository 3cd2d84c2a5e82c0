// Formats the result of a conformance run for a terminal or a bug report.
#pragma once

#include "harness/conformance/conventions_text.hpp"

namespace nms::harness {

// The finding's example input, as the implementation received it.
std::string csv_of(const Finding& finding);

// The name includes a hash of the contents, so that one example never overwrites another.
std::string file_name_of(const Finding& finding);

// `files` says where each finding's example was saved, and may be empty.
std::string summary_of(const Conformance& result, const ConformOptions& options,
                       const std::vector<std::string>& files = {});

}  // namespace nms::harness
