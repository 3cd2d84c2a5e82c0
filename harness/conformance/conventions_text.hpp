// The table of an implementation's conventions, in the summary of a conformance run.
#pragma once

#include "harness/conformance/conformance.hpp"

namespace nms::harness {

// Such as "--top-k 5000", with a space before each.
std::string limits_text(const Rule& rule);

std::string conventions_text(const Conformance& result, const TestCase& expected);

}  // namespace nms::harness
