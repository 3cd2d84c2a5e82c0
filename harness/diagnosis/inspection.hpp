// The `inspect` command: reports what in a box set would make NMS implementations disagree.
#pragma once

#include <string>

#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

// A summary and two tables, for a terminal.
std::string inspection_of(const TestCase& test_case);

}  // namespace nms::harness
