// Inputs built to reach each of cuda-tuned's paths, and each branch within them.
#include <set>

#include "algorithms/cuda/steps/partition.hpp"
#include "algorithms/cuda/tuned/tuning.hpp"
#include "tests/support/expect.hpp"

namespace nms::test {
namespace {

using namespace cuda::tuned;

constexpr int kTiled = 2500;
constexpr int kIndexed = kTileRanks * kMaxTiles + 1;

int blocks() { return cuda::partition_of(nullptr).multiprocessors; }

// The reference is quadratic, so past its reach cpu-tuned stands in; it shares none of these paths.
template <class T>
void expect_tuned(const Set<T>& set, const Rule& rule) {
  INFO(describe(set.view().shape(), rule));
  expect_same(
      solve(find_algorithm(set.size() <= 20'000 ? "cpu-reference" : "cpu-tuned"), set, rule),
      solve(find_algorithm("cuda-tuned"), set, rule));
}

// At IoU 0.1 a box is blocked by more boxes than its list holds, and the first box drops all those.
template <class T>
Set<T> with_exhausted_lists(int count) {
  Set<T> set = generated<T>("disjoint", count);
  const int blockers = std::min(kMaxListSlots + 60, count / 2);
  for (int row = 0; row <= blockers + 20; ++row) {
    const T left = row == 0 ? 0 : row <= blockers ? 6 : 12;
    set.boxes[row] = {left, -100, left + 10, -90};
    set.scores[row] = static_cast<T>(1000 - row);
  }
  return set;
}

// Scattered boxes, each in `times` rows with scores of their own.
template <class T>
Set<T> with_copies(int count, int times) {
  Set<T> set = generated<T>("clustered", count);
  for (int row = count / times; row < count; ++row) set.boxes[row] = set.boxes[row - count / times];
  return set;
}

// Scores fall from each row to the next, so a crowd has few peaks.
template <class T>
Set<T> with_falling_scores(const std::string& generator, int count) {
  Set<T> set = generated<T>(generator, count);
  for (int row = 0; row < count; ++row) set.scores[row] = static_cast<T>(count - row);
  return set;
}

// So many chains side by side, whose links take turns in the ranking. No box directly follows its
// blocker, so sweeps begin, and run out before the chains do.
template <class T>
Set<T> with_interleaved_chains(int count, int chains) {
  Set<T> set = with_falling_scores<T>("disjoint", count);
  for (int row = 0; row < count; ++row) {
    const int link = row / chains;
    const auto left = static_cast<T>(3 * link);
    const auto top = static_cast<T>(20 * (row % chains));
    set.boxes[row] = {left, top, left + 10, top + 10};
  }
  return set;
}

// The best rows are copies of a few boxes, so about one in `times` of them is kept.
template <class T>
Set<T> with_best_copies(int count, int times) {
  Set<T> set = generated<T>("disjoint", count);
  for (int row = 0; row < count; ++row) {
    set.boxes[row] = set.boxes[row - row % times];
    set.scores[row] += static_cast<T>(count - row) / static_cast<T>(times);
  }
  return set;
}

}  // namespace

// The [sanitize] cases are sized for the time that a sanitizer allows.
TEMPLATE_TEST_CASE("each path of cuda-tuned agrees on piles and copies", "[sanitize]", float,
                   double) {
  for (const int count : {kAllPairsRows - 12, kTiled, kIndexed}) {
    expect_tuned(generated<TestType>("pile", count), {0.7});
    expect_tuned(with_exhausted_lists<TestType>(count), {0.1});
    expect_tuned(with_copies<TestType>(count, 200), {});
  }
  expect_tuned(with_falling_scores<TestType>("nested", kIndexed), {});
}

TEMPLATE_TEST_CASE("each path of cuda-tuned agrees under caps", "[sanitize]", float, double) {
  Random random(22);
  for (const int count : {kAllPairsRows - 12, kTiled, kIndexed}) {
    auto set = generated<TestType>("clustered", count);
    add_groups(set, 2, 3, random);
    add_oddities(set, random);
    expect_tuned(set, {.top_k = count / 3, .max_out = 20});
    expect_tuned(set, {.max_per_class = 40, .max_out = 70});
  }
  for (const int times : {1, 30, 200})
    expect_tuned(with_best_copies<TestType>(2 * kIndexed, times), {.max_out = 300});
}

TEMPLATE_TEST_CASE("each path of cuda-tuned agrees on a chain", "[sanitize]", float, double) {
  for (const int count : {kAllPairsRows, 600, kIndexed})
    expect_tuned(generated<TestType>("chain", count), {});
}

TEMPLATE_TEST_CASE("chains that outlast the sweeps agree", "[sanitize]", float, double) {
  expect_tuned(with_interleaved_chains<TestType>(kIndexed, 100), {});
}

TEST_CASE("one image id that a packed key cannot hold is noticed", "[sanitize]") {
  constexpr int kImages = 1 << kPackedImageBits;
  Set<float> set = generated("clustered", kIndexed);
  for (const auto& [row, id] : {std::pair{0, kImages - 1}, {0, kImages}, {kIndexed - 1, -1}}) {
    set.images.assign(kIndexed, 0);
    std::fill_n(set.images.begin(), kIndexed / 2, kImages - 1);
    set.images[row] = id;
    expect_tuned(set, {.top_k = 3000, .max_per_class = 400});
  }
}

TEST_CASE("images agree around the most rows that a packed key holds") {
  constexpr int kRows = 1 << (32 - kPackedImageBits);
  for (const int count : {kRows - 2, kRows - 1, kRows, kRows + 1}) {
    Set<float> set = generated("clustered", count);
    // The last row has the greatest image and the worst score.
    for (int row = 0; row < count; ++row)
      set.images.push_back((1 << kPackedImageBits) - 1 - (count - 1 - row) % 3);
    set.scores.back() = copy_bits<float>(~0U);
    expect_tuned(set, {});
    ++set.images.back();  // A thread checks this id after several others.
    expect_tuned(set, {});
  }
}

TEST_CASE("a sort whose buckets the whole grid sums agrees", "[sanitize]") {
  expect_tuned(generated("disjoint", kFewSplitters * kMaxKeysPerSplitter + 1), {});
}

TEMPLATE_TEST_CASE("each path of cuda-tuned agrees at every magnitude", "", float, double) {
  Random random(23);
  for (const int count : {kAllPairsRows, kTiled, kIndexed, 100'000}) {
    for (const double iou : {0.0, 0.2, 0.5, 0.999, 1.0}) {
      auto set = extreme_boxes<TestType>(count, random);
      if (iou == 0.2) add_groups(set, 3, 2, random);
      expect_tuned(set, {iou});
    }
  }
}

TEST_CASE("cuda-tuned agrees around its boundaries for large inputs") {
  const int unshared = kMaxSharedSearches * (kThreads / 32) * blocks() + 1;
  const int samples = kCountingKeysPerBlock * blocks() + 1;
  const int second_sample =
      samples * (samples <= kFewSplitters ? kMinKeysPerSplitter : kKeysPerSplitter);
  const int two_lanes_a_rank = kThreads / 4 * blocks() + 1;
  const int unswept = kThreads / 2 * blocks() + 1;
  const int many_splitters = kFewSplitters * kMaxKeysPerSplitter + 1;
  for (const int boundary : std::set{unshared, second_sample, two_lanes_a_rank, unswept,
                                     kMaxRowsWithSpreadStates + 1, many_splitters}) {
    for (const int count : {boundary - 1, boundary}) {
      for (const char* generator : {"clustered", "ties", "rpn"}) {
        INFO(generator);
        expect_tuned(generated(generator, count), {});
      }
      expect_tuned(generated<double>("scales", count), {0.1});
      expect_tuned(with_falling_scores<float>("uniform", count), {0.3});
      for (const int chains : {5, 3000})
        expect_tuned(with_interleaved_chains<float>(count, chains), {});
    }
  }
}

TEMPLATE_TEST_CASE("a shallow wave ends the call only if it fills the caps", "", float, double) {
  Random random(24);
  for (const char* generator : {"clustered", "rpn", "pile", "chain"}) {
    for (const int images : {1, 3, 200}) {
      INFO(generator << ", " << images << " images");
      auto set = generated<TestType>(generator, 60'000);
      add_groups(set, 1 + random.below(2), images, random);
      add_oddities(set, random);
      for (const int cap : {0, 1, 7, 100, 300}) {
        expect_tuned(set, {.max_out = cap});
        expect_tuned(set, {.top_k = 1 + random.below(20'000), .max_per_class = 60, .max_out = cap});
      }
    }
  }

  // The best ranks are copies of a few boxes: no crowd, yet too few are kept to fill the cap.
  auto set = generated<TestType>("disjoint", 60'000);
  for (int row = 0; row < 4000; ++row) {
    set.boxes[row] = set.boxes[row % 50];
    set.scores[row] += 1;
  }
  for (const int cap : {49, 50, 51, 100}) expect_tuned(set, {.max_out = cap});
}

TEMPLATE_TEST_CASE("the capped path agrees in each stage, and where it gives up", "", float,
                   double) {
  Random random(28);
  const int one_for_each_thread = kMaxTiles * kThreads;
  for (const int count : {kIndexed, 40'000, one_for_each_thread + 1, 5 * one_for_each_thread}) {
    for (const int times : {1, 15, 30, 50, 500}) {
      INFO(times << " times");
      auto set = with_best_copies<TestType>(count, times);
      expect_tuned(set, {.max_out = 300});
      add_oddities(set, random);
      for (const int top_k : {0, 1, 3000, kIndexed - 1}) expect_tuned(set, {.top_k = top_k});
      expect_tuned(set, {.top_k = 12'000, .max_out = 500});
      expect_tuned(set, {.score_min = static_cast<double>(count - 700) / times, .max_out = 300});
    }
  }
  for (const char* generator : {"ties", "pile", "grid"}) {
    INFO(generator);
    auto set = generated<TestType>(generator, 30'000);
    expect_tuned(set, {.max_out = 300});
    expect_tuned(set, {.score_min = 2, .max_out = 300});
    std::fill(set.scores.begin(), set.scores.end(), 1);
    add_groups(set, 3, 1, random);
    set.images.clear();
    expect_tuned(set, {.max_out = 300, .convention = {.higher_row_first = true}});
  }
}

TEMPLATE_TEST_CASE("waves decide a crowd that has few peaks", "", float, double) {
  Random random(29);
  for (const char* generator : {"nested", "grid", "pile"}) {
    INFO(generator);
    auto set = with_falling_scores<TestType>(generator, 30'000);
    for (const double iou : {0.3, 0.8}) expect_tuned(set, {iou});
    add_groups(set, 1, 2, random);
    expect_tuned(set, {});
    expect_tuned(set, {.max_out = 15});
    expect_tuned(set, {.top_k = 9000, .max_out = 300});
  }
}

TEMPLATE_TEST_CASE("cells that take the shape of thin boxes lose none", "", float, double) {
  auto set = generated<TestType>("intervals", 20'000);
  const auto square = generated<TestType>("scales", 2000);
  std::copy(square.boxes.begin(), square.boxes.end(), set.boxes.begin());
  for (int turn = 0; turn < 2; ++turn) {
    for (const double iou : {0.0, 0.2, 0.5}) expect_tuned(set, {iou});
    for (Box<TestType>& box : set.boxes) box = {box.y1, box.x1, box.y2, box.x2};
  }
}

TEST_CASE("cuda-tuned agrees with a third sample and the shortest lists") {
  const int count = (kCountingKeysPerBlock * blocks() + 1) * kKeysPerSplitter * kKeysPerSplitter;
  expect_tuned(with_exhausted_lists<float>(count), {0.1});
}

TEST_CASE("piles behind the best ranks are thinned out") {
  Random random(25);
  for (const int piles : {1, 8}) {
    Set<float> set = generated("pile", 60'000);
    const Set<float> scattered = generated("uniform", 5000);
    for (int row = 0; row < set.size(); ++row) {
      const auto pile = static_cast<float>(row % piles);
      auto& [x1, y1, x2, y2] = set.boxes[row];
      set.boxes[row] = row < scattered.size()
                           ? scattered.boxes[row]
                           : Box<float>{x1 + 500 * pile, y1, x2 + 500 * pile, y2};
      set.scores[row] += row < scattered.size() ? 100 : pile;
    }
    for (const double iou : {0.5, 0.9}) expect_tuned(set, {iou});
    expect_tuned(set, {.top_k = 40'000, .max_out = 1000});
    add_groups(set, 1, 2, random);
    expect_tuned(set, {0.7});
  }
}

TEMPLATE_TEST_CASE("a copy is dropped only where its best would suppress it", "", float, double) {
  Random random(27);
  for (const int times : {2, 30, 400, 20'000}) {
    INFO(times << " times");
    auto set = with_copies<TestType>(20'000, times);
    for (const double iou : {0.0, 0.5, 0.999, 1.0}) expect_tuned(set, {iou});
    for (int row = 0; row < set.size(); row += 7) {
      set.boxes[row].x2 = std::nextafter(set.boxes[row].x2, TestType{0});
    }
    expect_tuned(set, {std::nextafter(TestType{1}, TestType{0})});
    add_groups(set, 2, 2, random);
    add_oddities(set, random);
    expect_tuned(set, {});
    expect_tuned(set, {.top_k = 3000, .max_per_class = 9});
    expect_tuned(set, {.max_out = 10});
  }
}

TEMPLATE_TEST_CASE("tiny boxes that share a level are still found", "", float, double) {
  Random random(26);
  auto set = generated<TestType>("uniform", 20'000);
  for (int row = 0; row < 600; ++row) {
    const Box<TestType> host = set.boxes[row / 3];
    const auto side = static_cast<TestType>(random.across_octaves(0.001, 4));
    set.boxes[1000 + row] = {host.x1, host.y1, host.x1 + side, host.y1 + side};
  }
  for (const double iou : {0.0, 1e-8, 0.05, 0.2}) expect_tuned(set, {iou});
}

TEST_CASE("an empty box past top-k is not kept") {
  for (const int count : {kAllPairsRows, kTiled, kIndexed}) {
    const Set<float> set{std::vector<Box<float>>(count), std::vector<float>(count, 1)};
    expect_same({0, 1, 2}, solve(find_algorithm("cuda-tuned"), set, {.top_k = 3}));
  }
}

TEST_CASE("the least and the greatest keys are ranked like any other") {
  constexpr std::int32_t kLeast = std::numeric_limits<std::int32_t>::min();
  for (const int count : {kAllPairsRows, kTiled, kIndexed}) {
    Set<float> set = generated("disjoint", count);
    for (int row = 0; row < count; ++row) {
      if (row % 3 == 0) set.scores[row] = copy_bits<float>(row % 2 == 0 ? 0x7fffffffU : ~0U);
      set.classes.push_back(row % 5 < 2 ? kLeast : kNoLimit);
    }
    expect_tuned(set, {.top_k = count / 2, .max_per_class = count / 8});
    set.images = set.classes;
    expect_tuned(set, {.top_k = count / 3});
  }
}

}  // namespace nms::test
