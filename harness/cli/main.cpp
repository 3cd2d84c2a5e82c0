#include "algorithms/registry.hpp"
#include "harness/cli/cli.hpp"

int main(int argc, char** argv) {
  return nms::harness::run_cli({argv + 1, argv + argc}, nms::algorithms(), nms::edge_algorithms(),
                               nms::head_algorithms());
}
