// nms-bench with two bad methods beside the reference, for the command-line tests.
#include "harness/cli/cli.hpp"
#include "tests/support/faulty.hpp"

int main(int argc, char** argv) {
  const std::vector methods = {nms::find_algorithm("cpu-reference"), nms::test::ignores_classes(),
                               nms::test::breaks_down()};
  return nms::harness::run_cli({argv + 1, argv + argc}, methods);
}
