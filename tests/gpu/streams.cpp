// The caller owns the stream, and cuda-tuned never waits for it.
#include "tests/gpu/graph.hpp"
#include "tests/support/variants.hpp"

namespace nms::test {

TEST_CASE("a graph of cuda-tuned replays on new data") {
  const Rule rule{.max_per_class = 500};
  for (const std::int32_t count : {300, 3000, 20000}) {
    const auto backend = harness::make_backend(Device::cuda);
    harness::PreparedCall<float> prepared(find_algorithm("cuda-tuned"), generated("uniform", count),
                                          rule, backend);
    const Graph graph(backend->stream(), [&] { prepared.call(); });

    for (const char* generator : {"clustered", "pile", "chain"}) {
      const Set<float> set = generated(generator, count);
      prepared.load(set);
      prepared.poison();
      graph.replay();
      expect_same(reference(set, rule), prepared.answer());
    }
  }
}

TEST_CASE("a graph of cuda-tuned replays on small and large image ids in turn") {
  Set<float> set = generated("clustered", 20'000);
  set.images.resize(set.scores.size());
  const auto backend = harness::make_backend(Device::cuda);
  harness::PreparedCall<float> prepared(find_algorithm("cuda-tuned"), set, {}, backend);
  const Graph graph(backend->stream(), [&] { prepared.call(); });

  for (const int step : {1, 1 << 20, 2, -1, 3}) {
    for (int row = 0; row < set.size(); ++row) set.images[row] = row % 5 * step;
    prepared.load(set);
    prepared.poison();
    graph.replay();
    expect_same(reference(set, {}), prepared.answer());
  }
}

TEST_CASE("each rule gives one answer on a large batch, also from a graph") {
  Random random(45);
  Set<float> axis_aligned = generated("clustered", 150'000);
  add_groups(axis_aligned, 2, 2, random);
  std::vector variants(other_named_rules().begin(), other_named_rules().end());
  for (const char* name : {"fast+probiou+rotated", "soft-linear+ios"})
    variants.push_back(find_rule(name));
  for (const Variant& variant : variants) {
    const Set<float> set = suited_to(variant, axis_aligned, random);
    expect_right(set, rule_of(variant));
    const Kept<float> first = score(variant_method(), set, rule_of(variant));
    const auto backend = harness::make_backend(Device::cuda);
    harness::PreparedCall<float> prepared(variant_method(), set, rule_of(variant), backend);
    const Graph graph(backend->stream(), [&] { prepared.call(); });
    for (int repeat = 0; repeat < 10; ++repeat) {
      prepared.poison();
      graph.replay();
      const Kept<float> again = prepared.scored_answer();
      CHECK((again.rows == first.rows && again.scores == first.scores));
    }
  }
}

TEST_CASE("merging gives the CPU's bits on a large batch, also from a graph") {
  Random random(48);
  Set<float> set = generated("clustered", 150'000);
  add_groups(set, 2, 2, random);
  for (Rule rule : {rule_of(RuleKind::greedy_nmm), like("sahi", rule_of(RuleKind::nmm)),
                    like("supervision", rule_of(RuleKind::greedy_nmm)), rule_of(RuleKind::wbf),
                    rule_of(RuleKind::nmw)}) {
    INFO(name_of(rule.variant));
    rule.gives_owners = true;
    const Kept<float> expected = apply_rule(set.view(), rule);
    const auto backend = harness::make_backend(Device::cuda);
    harness::PreparedCall<float> prepared(variant_method(), set, rule, backend);
    const Graph graph(backend->stream(), [&] { prepared.call(); });
    for (int repeat = 0; repeat < 5; ++repeat) {
      prepared.poison();
      graph.replay();
      const Kept<float> answer = prepared.scored_answer();
      CHECK((harness::as_answer(answer) == harness::as_answer(expected) &&
             answer.owners == expected.owners));
    }
  }
}

TEST_CASE("calls on several streams at once do not disturb each other") {
  for (const Algorithm& algorithm : methods_under_test()) {
    INFO(algorithm.name);
    std::vector<Set<float>> sets;
    std::vector<harness::PreparedCall<float>> calls;
    for (const std::int32_t count : {100, 500, 4000, 8000, 12000}) {
      sets.push_back(generated("clustered", count));
      calls.emplace_back(algorithm, sets.back(), Rule(), harness::make_backend(Device::cuda));
    }
    for (int round = 0; round < 10; ++round) {
      for (auto& call : calls) call.call();
    }
    for (std::size_t i = 0; i < sets.size(); ++i)
      expect_same(reference(sets[i], {}), calls[i].answer());
  }
}

}  // namespace nms::test
