// The library as a caller uses it, without the harness.
#include <cmath>

#include "tests/support/expect.hpp"

namespace nms::test {

TEST_CASE("a workspace of any alignment will do, and a bad call is refused") {
  const Set<float> set = generated("clustered", 500);
  for (const Algorithm& algorithm : methods_under_test()) {
    Rows rows(set.size());
    std::int32_t count = 0;
    const Output output{rows.data(), &count};
    std::vector<std::byte> memory(algorithm.workspace_size<float>(set.view().shape(), {}).host + 1);
    const Workspace workspace{.host = std::span(memory).subspan(1)};

    algorithm.run(set.view(), {}, output, workspace);
    expect_same(reference(set, {}), {rows.begin(), rows.begin() + count});

    using Refusal = std::invalid_argument;
    CHECK_THROWS_AS(algorithm.run(set.view(), {}, output, {workspace.host.first(100)}), Refusal);
    CHECK_THROWS_AS(algorithm.run(set.view(), {}, {}, workspace), Refusal);
    CHECK_THROWS_AS(algorithm.run(set.view(), {}, output, {workspace.host, {}, 0}), Refusal);
    CHECK_THROWS_AS(algorithm.run(BoxInput<float>{.count = -1}, {}, output, workspace), Refusal);
    CHECK_THROWS_AS(algorithm.run(BoxInput<float>{.count = 1}, {}, output, workspace), Refusal);
    for (const Rule& rule : {Rule{-0.1}, Rule{1.1}, Rule{NAN}, Rule{.score_min = NAN},
                             Rule{.top_k = -1}, Rule{.max_per_class = -1}, Rule{.max_out = -1}}) {
      CHECK_THROWS_AS(algorithm.run(set.view(), rule, output, workspace), Refusal);
    }
  }
}

TEST_CASE("new scores of another precision are refused") {
  const Set<double> set = generated<double>("clustered", 5);
  const Rule rule{.variant = {RuleKind::matrix}};
  const Algorithm& algorithm = find_algorithm("cpu-tuned");
  std::vector<std::byte> memory(algorithm.workspace_size<double>(set.view().shape(), rule).host);
  Rows rows(5);
  std::vector<float> scores(5);
  std::int32_t count = 0;
  CHECK_THROWS_WITH(algorithm.run(set.view(), rule, {rows.data(), &count, scores.data()}, {memory}),
                    "the new scores must have the precision of the input");
}

TEST_CASE("a CPU method refuses rows on which it would not give the rule's answer") {
  const Set<float> set{{{0, 0, 0, 0}, {50, 50, 50, 50}}, {1, 2}};
  CHECK_THROWS_AS(solve(find_algorithm("cpu-cluster"), set, like("opencv")), std::invalid_argument);
  CHECK_THROWS_AS(solve(find_algorithm("cpu-reference"), Set<float>{set.boxes, {1, -2}},
                        {.variant = {RuleKind::soft_linear}}),
                  std::invalid_argument);
}

#ifdef NMS_HAS_CUDA
TEST_CASE("cuda-tuned's workspace is linear") {
  const Algorithm& algorithm = find_algorithm("cuda-tuned");
  for (const std::int32_t count :
       {0, 1, 1025, 8193, 16'385, 32'769, 131'073, 1'048'577, kMaxRows}) {
    const Shape shape{count, true, true};
    for (const WorkspaceSize size : {algorithm.workspace_size<float>(shape, {}),
                                     algorithm.workspace_size<double>(shape, {})}) {
      CHECK(size.host == 0);
      CHECK(size.device <= std::size_t{272} * count + (19 << 20));
    }
  }
}

TEST_CASE("cuda-tuned's workspace for a count also serves the smaller ones") {
  const Algorithm& algorithm = find_algorithm("cuda-tuned");
  for (const Rule& rule :
       {Rule{}, Rule{.max_out = 300}, Rule{.variant = {RuleKind::soft_gaussian}}}) {
    std::size_t smaller = 0;
    for (std::int32_t count = 0; count < 2'000'000; count += 1 + count / 50) {
      INFO(count << " rows");
      const std::size_t bytes = algorithm.workspace_size<float>({count}, rule).device;
      REQUIRE(bytes >= std::exchange(smaller, bytes));
    }
  }
}
#endif

}  // namespace nms::test
