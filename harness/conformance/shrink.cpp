#include "harness/conformance/shrink.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>

#include "harness/diagnosis/difference.hpp"

namespace nms::harness {
namespace {

using Clock = std::chrono::steady_clock;

// Above kRowsTriedEach rows, a pass gives up after this many consecutive failed removals.
constexpr int kMaxMissesInARow = 12;
constexpr std::int32_t kRowsTriedEach = 40;
constexpr std::pair kRowsForPairs{5, 10};

class Shrinker {
 public:
  Shrinker(Failure failure, const Retry& retry, double seconds)
      : smallest_(std::move(failure)), retry_(retry), seconds_(seconds) {}

  Failure run() {
    for (std::int32_t before = kNoLimit; size() < before;) {
      before = size();
      try_the_suspects();
      for (std::int32_t run = size() / 2; run > 0; run = std::min(run, size()) / 2)
        remove_runs_of(run);
      if (size() == before) remove_a_pair();
    }
    return std::move(smallest_);
  }

 private:
  std::int32_t size() const { return smallest_.test_case.set.size(); }

  bool fails_with(const Rows& rows) {
    const bool is_late = std::chrono::duration<double>(Clock::now() - start_).count() > seconds_;
    if (is_late || rows.empty() || std::ssize(rows) >= size()) return false;
    TestCase test_case = smallest_.test_case.with_rows(rows);
    if (!is_answerable(test_case)) return false;
    std::optional<Reply> reply = retry_(test_case);
    if (reply) smallest_ = {std::move(test_case), std::move(*reply)};
    return reply.has_value();
  }

  // Tries only the boxes involved in the first difference, which is enough for most faults. A class
  // offset fault also needs the box with the largest coordinate.
  void try_the_suspects() {
    const auto& [test_case, reply] = smallest_;
    if (!reply.answered() || !is_exact(test_case.rule) || size() == 0) return;
    const Rows right = right_answer(test_case);
    Rows answer = reply.answer.rows;
    if (!counts_order(test_case, reply.answer)) sort_by_rank(right, answer);
    if (answer == right) return;
    std::set<std::int32_t> suspects;
    for (const auto& box : find_difference(test_case, right, answer).involved)
      suspects.insert(box.row);
    const std::vector<Box<double>>& boxes = test_case.set.boxes;
    const auto furthest = std::max_element(boxes.begin(), boxes.end(),
                                           [](auto a, auto b) {
                                             return std::max(a.x2, a.y2) < std::max(b.x2, b.y2);
                                           }) -
                          boxes.begin();
    if (suspects.empty() || fails_with({suspects.begin(), suspects.end()})) return;
    if (suspects.insert(furthest).second) fails_with({suspects.begin(), suspects.end()});
  }

  void remove_runs_of(std::int32_t run) {
    int misses = 0;
    for (std::int32_t first = 0; first < size();) {
      Rows rows(size());
      std::iota(rows.begin(), rows.end(), 0);
      rows.erase(rows.begin() + first, rows.begin() + std::min(first + run, size()));
      if (fails_with(rows)) {
        misses = 0;
        continue;
      }
      if (++misses == kMaxMissesInARow && size() > kRowsTriedEach) return;
      first += run;
    }
  }

  // A fault that depends on positions may need two rows to go at once.
  void remove_a_pair() {
    if (size() < kRowsForPairs.first || size() > kRowsForPairs.second) return;
    for (std::int32_t first = 0; first < size(); ++first) {
      for (std::int32_t second = first + 1; second < size(); ++second) {
        if (fails_with(only_in(first_rows(size()), {first, second}))) return;
      }
    }
  }

  Failure smallest_;
  const Retry& retry_;
  double seconds_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace

Failure shrink(Failure failure, const Retry& retry, double seconds) {
  return Shrinker(std::move(failure), retry, seconds).run();
}

}  // namespace nms::harness
