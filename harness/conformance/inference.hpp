// Finds the one model that accounts for an implementation's answers to many test cases.
#pragma once

#include "harness/diagnosis/model.hpp"

namespace nms::harness {

struct Evidence {
  const TestCase* test_case;
  Rows answer;
};

// Adds the deviation that accounts for the most further answers, while there is one. A deviation
// that the other answers contradict is left out, so some answers may stay unexplained.
Model infer_model(std::vector<Evidence> evidence);

Model without(Model model, const std::string& name);

}  // namespace nms::harness
