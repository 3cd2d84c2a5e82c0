// One head under one rule, as a run sets it to each contestant.
#pragma once

#include <memory>

#include "harness/boxes/problem.hpp"
#include "harness/heads/oracle.hpp"

namespace nms::harness {

struct HeadProblem {
  const datasets::HeadSet& set;
  DetectOptions detect;
  BoxOptions options;  // The limits of the run. Its rule is that of `detect`.
  std::shared_ptr<HeadOracle> oracle;
};

}  // namespace nms::harness
