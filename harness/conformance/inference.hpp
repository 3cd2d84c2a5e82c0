// Infers one set of deviations that explains an implementation's answers to many test cases.
#pragma once

#include "harness/diagnosis/model.hpp"

namespace nms::harness {

struct Evidence {
  const TestCase* test_case;
  Answer answer;
  bool is_fresh = false;  // From fresh_cases(), whose rows each count alone.
};

// Greedily adds the deviation that explains the most remaining answers. Deviations that other
// answers contradict, or that the fresh ones refute, are dropped, so some answers may stay
// unexplained.
Model infer_model(std::vector<Evidence> evidence);

}  // namespace nms::harness
