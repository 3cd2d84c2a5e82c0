#pragma once

#include "algorithms/cpu/tuned/targets.hpp"
// The order matters.
#include <hwy/targets.h>

#include "tests/support/catch.hpp"

namespace nms::test {

// Calls check() with cpu-tuned held to each instruction set that is built and can run here.
template <class Check>
void on_each_simd_target(const Check& check) {
  static const auto targets = hwy::SupportedAndGeneratedTargets();
  struct Release {
    ~Release() { hwy::SetSupportedTargetsForTest(0); }
  } const release;
  for (const auto target : targets) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
}

}  // namespace nms::test
