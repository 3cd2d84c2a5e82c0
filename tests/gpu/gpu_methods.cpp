#include "algorithms/cuda/steps/runtime.hpp"
#include "algorithms/cuda/tuned/tuning.hpp"
#include "tests/support/expect.hpp"

namespace nms::test {

using namespace cuda::tuned;

namespace {

int blocks() { return cuda::device_attribute(cudaDevAttrMultiProcessorCount); }

}  // namespace

Device device_under_test() { return Device::cuda; }

std::vector<std::int32_t> dispatch_boundaries() {
  return {kRowsPerBlock * blocks(), kFewRowsPerBlock * blocks(), kLowThresholdCrowd,
          kCountingRowsPerBlock * blocks()};
}

TEST_CASE("cuda-tuned agrees around the sort's second level of splitters") {
  const int boundary = (kCountingRowsPerBlock * blocks() + 1) * kKeysPerSplitter;
  for (const char* generator : {"clustered", "ties"}) {
    for (const int count : {boundary - 1, boundary}) {
      INFO(generator << ":" << count);
      const Set<float> set = generated(generator, count);
      expect_same(solve(find_algorithm("cpu-tuned"), set, {}),
                  solve(find_algorithm("cuda-tuned"), set, {}));
    }
  }
}

// Sized to reach every kernel and branch of the design in the time that a sanitizer allows.
TEMPLATE_TEST_CASE("every path agrees on small inputs", "[sanitize]", float, double) {
  Random random(8);
  const Rule capped{.score_min = 0.1, .top_k = 1100, .max_per_class = 40, .max_out = 70};
  const int indexed = kFewRowsPerBlock * blocks() + 1;
  for (const int count : {0, 1, 65, 1300, indexed}) {
    auto set = generated<TestType>("rpn", count);
    if (count < indexed) expect_agreement(set, {});
    add_groups(set, 2, 3, random);
    add_oddities(set, random);
    expect_agreement(set, capped);
  }

  const auto expect_tuned = [](const Set<TestType>& set, const Rule& rule) {
    INFO(describe(set.view().shape(), rule));
    expect_same(reference(set, rule), solve(find_algorithm("cuda-tuned"), set, rule));
  };
  expect_tuned(generated<TestType>("chain", 300), {});
  expect_tuned(generated<TestType>("pile", 600), {0.8});
  expect_tuned(generated<TestType>("pile", indexed), {0.7});
  expect_tuned(generated<TestType>("scales", indexed), {0.0});
  expect_tuned(generated<TestType>("clustered", kCountingRowsPerBlock * blocks() + 1), {});
}

}  // namespace nms::test
