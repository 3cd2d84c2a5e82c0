// The table of an implementation's conventions, in the summary of a conformance run.
#pragma once

#include "harness/conformance/conformance.hpp"

namespace nms::harness {

// Such as "--top-k 5000", with a space before each.
std::string limits_text(const Rule& rule);

// Pairs of a part of the rule and the implementation's choice, such as "a side is" and "x2 - x1".
using Choices = std::vector<std::pair<std::string, std::string>>;

Choices conventions_of(const Conformance& result, const TestCase& expected);

std::string conventions_text(const Conformance& result, const TestCase& expected);

}  // namespace nms::harness
