#pragma once

#include <utility>

#include "harness/cli/options.hpp"
#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

struct NamedTestCase {
  TestCase test_case;
  datasets::Names names;
};

// The boxes stay as the file has them: the class shift is part of the test case.
inline NamedTestCase load_test_case(const std::string& name, SharedOptions options) {
  const std::optional<ClassShift> shift = std::exchange(options.class_shift, std::nullopt);
  const auto ask = [&](const auto& loaded) {
    NamedTestCase named{test_case_of(loaded.set, options.rule), loaded.names};
    named.test_case.shift = shift;
    return named;
  };
  return std::visit(ask, load_with_names(name, options));
}

}  // namespace nms::harness
