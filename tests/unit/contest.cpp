// The harness must catch wrong methods, and give them no time.
#include "harness/contest.hpp"

#include "harness/boxes/contenders.hpp"
#include "harness/contestants/method.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/faulty.hpp"

namespace nms::test {
namespace {

using harness::BoxOptions;
using harness::CheckBy;
using reports::Result;
using reports::Status;

// Rows 0 and 1 are copies of different classes; row 3 is a copy of row 2.
Set<float> four_boxes() {
  return {{{0, 0, 9, 9}, {0, 0, 9, 9}, {20, 0, 29, 9}, {20, 0, 29, 9}}, {9, 8, 7, 6}, {0, 1, 0, 0}};
}

// The suspect goes first, and must not spoil the verdict on the right method after it.
Result judge(const Algorithm& suspect, const BoxOptions& options = {}) {
  const Set<float> set = four_boxes();
  const std::vector methods = {suspect, find_algorithm("cpu-reference")};
  harness::Sampler sampler({.samples = 10, .seconds = 100});
  const auto results = harness::run_contest(
      harness::box_task("four", set, options),
      harness::box_contenders(harness::method_contestants(methods), set, options), sampler);
  CHECK(results.at(1).status == Status::ok);
  const bool is_ok = results[0].status == Status::ok;
  CHECK(results[0].measurement.has_value() == is_ok);
  CHECK((sampler.benchmark_json().find("four/" + suspect.name) != std::string::npos) == is_ok);
  return results[0];
}

void expect_verdict(const Result& result, Status status, const std::string& reason) {
  CHECK(result.status == status);
  CHECK(result.reason == reason);
}

// Right for its first calls, and then whatever `later` does.
Algorithm turns_bad(int good_calls,
                    const std::function<void(const Run&, const Call<float>&)>& later) {
  const auto calls = std::make_shared<int>(0);
  return wrapped("turns-bad", [=](const Run& right, const Call<float>& call) {
    ++*calls <= good_calls ? right(call) : later(right, call);
  });
}

}  // namespace

TEST_CASE("a right method gets its samples") {
  const auto measured =
      judge(find_algorithm("cpu-tuned")).measurement.value_or(reports::Measurement());
  CHECK(measured.answer.kept == 3);
  CHECK(measured.answer.checked_by == "reference");
  CHECK(measured.wall_us.samples.at(0).size() == 10);
}

TEST_CASE("a wrong method is caught, with the first differing row") {
  expect_verdict(judge(ignores_classes()), Status::wrong,
                 "at position 1, expected row 1 but got row 2");
  expect_verdict(judge(ignores_classes(), {.check_by = CheckBy::certificate}), Status::wrong,
                 "at position 1, expected row 1 but got row 2");
}

TEST_CASE("the certificate also checks the caps") {
  const BoxOptions capped{.rule = {.max_out = 1}, .check_by = CheckBy::certificate};
  const Algorithm ignores_cap = wrapped("ignores-cap", [](const Run& right, Call<float> call) {
    call.rule.max_out = kNoLimit;
    right(call);
  });
  expect_verdict(judge(ignores_cap, capped), Status::wrong,
                 "at position 1, expected the end of the list but got row 1");
}

TEST_CASE("a method that lives on its earlier output is caught by the poison") {
  expect_verdict(
      judge(turns_bad(1, [](const Run&, const Call<float>&) {})), Status::wrong,
      "after timing: the count of kept rows is unwritten or impossible: -1515870811 of 4");
}

TEST_CASE("a method that goes wrong or fails while it is timed is caught") {
  const auto loses_a_row = [](const Run& right, const Call<float>& call) {
    right(call);
    --*call.output.count;
  };
  expect_verdict(judge(turns_bad(5, loses_a_row)), Status::wrong,
                 "while timing: at position 2, expected row 2 but got the end of the list");
  const auto fails = [](const Run&, const Call<float>&) { throw DeviceError("lost"); };
  for (const int good_calls : {1, 5}) {
    expect_verdict(judge(turns_bad(good_calls, fails)), Status::failed, "while timing: lost");
  }
}

TEST_CASE("a workspace above the limit is skipped before it is allocated") {
  Algorithm greedy = breaks_down();
  greedy.method.f32.workspace_size = [](const Shape&, const TypedRule<float>&) {
    return WorkspaceSize{.host = std::size_t{900} << 40};
  };
  expect_verdict(judge(greedy), Status::skipped,
                 "needs a workspace of 900 TiB, above --max-workspace (8.00 GiB)");
}

TEST_CASE("any callable can take part, whatever its problem") {
  const auto total = std::make_shared<int>(0);
  const auto check = [=] {
    if (*total != 42) throw harness::WrongAnswer("not 42");
    return reports::Answer{.kept = 1};
  };
  const auto computing = [=](int value) {
    return [=] {
      return harness::Trial{harness::make_backend(Device::cpu), [=] { *total = value; },
                            [=] { *total = -1; }, check};
    };
  };
  const std::vector<harness::Contender> contenders = {{"right", Device::cpu, computing(42)},
                                                      {"wrong", Device::cpu, computing(41)}};
  harness::Sampler sampler({.samples = 3});
  const auto results = harness::run_contest({.problem = "sums"}, contenders, sampler);
  expect_verdict(results.at(0), Status::ok, "");
  expect_verdict(results.at(1), Status::wrong, "not 42");
}

}  // namespace nms::test
