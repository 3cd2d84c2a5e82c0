// nms-bench with head methods that each spoil one thing, for the command-line tests.
#include <cmath>

#include "algorithms/heads/decoder.hpp"
#include "algorithms/registry.hpp"
#include "harness/cli/cli.hpp"

namespace {

using nms::Detections;

// head-reference, and then `spoil`.
nms::HeadAlgorithm spoilt(const char* name, void (*spoil)(const Detections&)) {
  nms::HeadAlgorithm algorithm = nms::find_head_algorithm("head-reference");
  algorithm.name = name;
  algorithm.method.run = [spoil, run = algorithm.method.run](const nms::HeadCall& call) {
    run(call);
    spoil(call.detections);
  };
  return algorithm;
}

void add_one_bit(float& value) { value = std::nextafter(value, INFINITY); }

}  // namespace

int main(int argc, char** argv) {
  const std::vector methods = {
      spoilt("miscounts", [](const Detections& to) { to.counts[0] = -1; }),
      spoilt("drops-last", [](const Detections& to) { --to.counts[0]; }),
      spoilt("moves-box", [](const Detections& to) { add_one_bit(to.boxes[0]); }),
      spoilt("fills-padding", [](const Detections& to) { to.anchors[to.counts[0]] = 0; }),
      spoilt("rounds-score",
             [](const Detections& to) { add_one_bit(to.scores[to.counts[0] - 1]); }),
      spoilt("halves-score", [](const Detections& to) { to.scores[to.counts[0] - 1] /= 2; })};
  return nms::harness::run_cli({argv + 1, argv + argc}, {}, {}, methods);
}
