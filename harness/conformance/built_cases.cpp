// Generated conformance cases: IoUs near a threshold, sizes near block boundaries, random inputs.
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "algorithms/pair_test.hpp"
#include "datasets/synthetic/generators.hpp"
#include "harness/conformance/suite.hpp"

namespace nms::harness {
namespace {

using datasets::Random;
using Set = datasets::BoxSet<double>;

// Gives the rows falling, distinct scores.
Set ranked_as_listed(std::vector<Box<double>> boxes) {
  Set set{std::move(boxes)};
  for (std::int32_t row = 0; row < set.size(); ++row)
    set.scores.push_back(1 - 0.7 * row / set.size());
  return set;
}

Set shuffled(const Set& set, Random& random) {
  return TestCase{set}.with_rows(shuffled_rows(set.size(), random)).set;
}

// Moves a box into a grid cell. Boxes of up to 100 px in different cells never overlap.
Box<double> in_cell(std::int32_t cell, const Box<double>& box) {
  constexpr int kColumns = 12;
  constexpr int kPitch = 110;
  const int x = cell % kColumns * kPitch;
  const int y = cell / kColumns * kPitch;
  return {box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y};
}

// One nested pair per share, with that share as its IoU. Multiples of 0.05 give integer corners.
Set pairs_at(const std::vector<double>& shares) {
  std::vector<Box<double>> boxes;
  for (std::int32_t pair = 0; pair < std::ssize(shares); ++pair) {
    const double width = 7 + 2 * pair;
    const double height = 20 * (1 + pair % 5);
    boxes.push_back(in_cell(pair, {0, 0, width, height}));
    boxes.push_back(in_cell(pair, {0, 0, width, height * shares[pair]}));
  }
  return ranked_as_listed(boxes);
}

Set pairs_within_rounding_of(double threshold, Random& random) {
  constexpr std::size_t kBoxes = 200;
  constexpr int kMaxDraws = 200'000;
  std::vector<Box<double>> boxes;
  for (int draw = 0; draw < kMaxDraws && boxes.size() < kBoxes; ++draw) {
    const double width = random.between(20, 45);
    const double height = random.between(20, 90);
    const double other_width = width * random.between(std::sqrt(threshold), 1);
    const double shift = width - threshold * (width + other_width) / (1 + threshold);
    const auto cell = static_cast<std::int32_t>(boxes.size() / 2);
    const auto pair =
        converted<float>(Set{{in_cell(cell, {0, 0, width, height}),
                              in_cell(cell, {shift, 0, shift + other_width, height})}});
    if (std::abs(iou(pair.boxes[0], pair.boxes[1]) - threshold) > threshold * 0x1p-23) continue;
    for (const Box<double>& box : converted<double>(pair).boxes) boxes.push_back(box);
  }
  return ranked_as_listed(boxes);
}

// Each box suppresses only the next.
Set chain_of(std::int32_t count) {
  std::vector<Box<double>> boxes(count);
  for (std::int32_t i = 0; i < count; ++i) boxes[i] = {8.0 * i, 0, 8.0 * i + 32, 24};
  return ranked_as_listed(boxes);
}

// Piles of overlapping boxes. New piles start throughout the ranking, including at the last rank.
// Few boxes are kept, so even a plain Python loop is quick.
Set piles_of(std::int32_t count, Random& random) {
  const std::int32_t ranks_per_pile = std::max(count / 120, 4);
  std::vector<Box<double>> boxes;
  for (std::int32_t rank = 0, piles = 0; rank < count; ++rank) {
    const bool starts_pile = rank % ranks_per_pile == 0 || rank == count - 1;
    const std::int32_t pile = starts_pile ? piles++ : random.below(piles);
    boxes.push_back(in_cell(pile, {random.between(0, 5), random.between(0, 5),
                                   random.between(80, 85), random.between(80, 85)}));
  }
  return shuffled(ranked_as_listed(boxes), random);
}

Rows random_ids(std::int32_t count, std::int32_t distinct, Random& random) {
  Rows ids(count);
  for (std::int32_t& id : ids) id = random.below(distinct);
  return ids;
}

// Most angles are close to one another, as those of one object's boxes are.
Set at_random_angles(const Set& set, Random& random) {
  const double common = random.between(-180, 180);
  std::vector<double> degrees(set.size());
  for (double& angle : degrees)
    angle = random.below(4) == 0 ? random.between(-180, 180) : common + random.between(-15, 15);
  return with_angles(set, degrees);
}

void add_limits(Rule& rule, std::int32_t count, Random& random) {
  if (random.below(3) == 0) rule.score_min = random.below(8) / 8.0;
  for (std::optional<std::int32_t>* limit : {&rule.top_k, &rule.max_per_class, &rule.max_out}) {
    if (random.below(3) == 0) *limit = random.below(count / 2 + 1);
  }
}

}  // namespace

void add_threshold_cases(Suite& suite) {
  const SuiteOptions& options = suite.options();
  const Rule& rule = options.expected.rule;
  const auto each_of = [&](const std::vector<double>& thresholds) {
    return options.has_one_threshold || !rule.variant.has_threshold()
               ? std::vector{rule.iou_threshold}
               : thresholds;
  };
  std::vector<double> ladder(20);
  for (std::size_t step = 0; step < ladder.size(); ++step) ladder[step] = (step + 0.5) / 20;
  for (const double threshold : each_of({0.1, 0.3, 0.7, 0.9})) {
    suite.add(fmt::format("clear_of_{}", threshold),
              "IoUs from 0.025 to 0.975, none at the threshold.", pairs_at(ladder), threshold);
  }
  if (!is_exact(rule)) return;  // A replay lets a pair at the threshold go either way.
  for (const double threshold : each_of({0.25, 0.45, 0.6, 0.65, 0.7})) {
    suite.add(fmt::format("exactly_{}", threshold), "Whole coordinates whose IoU is the threshold.",
              pairs_at(std::vector(40, threshold)), threshold);
  }
  Random random(1);
  for (const double threshold : each_of({0.3, 0.45, 0.5, 0.7})) {
    suite.add(fmt::format("around_{}", threshold), "Pairs that the order of the roundings decides.",
              pairs_within_rounding_of(threshold, random), threshold);
  }
}

void add_size_cases(Suite& suite) {
  Random random(2);
  for (const std::int32_t count : {32, 33, 64, 65, 1024, 1500}) {
    suite
        .add(fmt::format("chain_{}", count), "Each decision needs the one before, across blocks.",
             chain_of(count), 0.5)
        .may_race = count == 1500;
  }
  std::vector<std::int32_t> counts = {127, 256, 513, 1025, 2049, 4097, 5500, 6000};
  while (counts.back() < suite.options().most_boxes) {
    counts.push_back(std::min(2 * counts.back(), suite.options().most_boxes));
  }
  for (const std::int32_t count : counts) {
    suite
        .add(fmt::format("piles_{}", count),
             "The lowest ranks hold kept boxes, and suppressed ones.", piles_of(count, random), 0.5)
        .may_race = count == 2049;
  }
  for (const std::int32_t count : {40, 300}) {
    Set ties = chain_of(count);
    for (double& score : ties.scores) score = (2 + random.below(3)) / 4.0;
    suite.add(fmt::format("ties_{}", count), "Many sorts are stable only on short lists.", ties,
              0.5);
  }
  std::vector<Box<double>> apart(1100);
  for (std::int32_t i = 0; i < std::ssize(apart); ++i) apart[i] = in_cell(i, {0, 0, 50, 50});
  Set all_kept = shuffled(ranked_as_listed(apart), random);
  suite.add("all_kept_1100", "A cap on the output cuts it short.", all_kept, 0.5);
  all_kept.classes = random_ids(all_kept.size(), 2, random);
  suite.add("all_kept_in_classes", "Likewise for a cap on each class.", all_kept, 0.5);

  Set batch = piles_of(3300, random);
  batch.classes = random_ids(batch.size(), 2, random);
  batch.images = random_ids(batch.size(), 3, random);
  std::sort(batch.images.begin(), batch.images.end());
  suite.add("batch_3300", "Three images of more than 1,024 boxes each.", batch, 0.5).may_race =
      true;
}

void add_random_cases(Suite& suite) {
  constexpr std::array kThresholds = {0.5, 0.3, 0.45, 0.6, 0.7, 0.5, 0.2, 0.8, 0.65};
  const SuiteOptions& options = suite.options();
  const auto generators = datasets::default_generators();
  Random random(options.seed);
  for (int round = 0; round < options.random_cases; ++round) {
    const datasets::Generator& generator = generators[round % generators.size()];
    const auto count = static_cast<std::int32_t>(random.across_octaves(10, 6));
    Set set = converted<double>(generator.generate(count, round % 3 == 1 ? 3 : 1, random.bits()));
    if (options.expected.rule.variant.is_rotated()) set = at_random_angles(set, random);
    if (round % 5 == 4) set.images = random_ids(count, 3, random);
    Case& added = suite.add(fmt::format("random_{}_{}", round, generator.name),
                            fmt::format("From the seed {}.", options.seed), set,
                            kThresholds.at(round % kThresholds.size()));
    if (options.with_limits && round % 2 == 1) add_limits(added.test_case.rule, count, random);
  }
}

}  // namespace nms::harness
