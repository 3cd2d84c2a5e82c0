#include "harness/checking/oracle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "algorithms/registry.hpp"
#include "harness/boxes/prepared_call.hpp"
#include "harness/checking/certificate.hpp"
#include "harness/checking/hashes.hpp"
#include "harness/trial.hpp"

namespace nms::harness {
namespace {

// Whether cpu-reference is fast enough: 10^10 pair tests take it under a minute. On average it
// tests a row against half of its image's kept rows. A wrong `kept` only skews this estimate.
template <class T>
bool suits_reference(const BoxInput<T>& input, const Rule& rule,
                     std::span<const std::int32_t> kept) {
  constexpr double kMaxTests = 1e10;
  const TypedRule<T> typed(rule);
  std::map<std::int32_t, std::int32_t> candidates;
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (typed.admits(input.boxes[row], input.scores[row])) ++candidates[input.image_of(row)];
  }
  double tests = 0;
  for (const std::int32_t row : kept) {
    if (row < 0 || row >= input.count) return false;
    tests += std::min(candidates[input.image_of(row)], typed.top_k) / 2.0;
  }
  return tests <= kMaxTests;
}

}  // namespace

std::optional<std::string> first_difference(std::span<const std::int32_t> expected,
                                            std::span<const std::int32_t> actual) {
  const auto [wanted, got] =
      std::mismatch(expected.begin(), expected.end(), actual.begin(), actual.end());
  if (wanted == expected.end() && got == actual.end()) return std::nullopt;
  const auto describe = [](auto row, auto end) {
    return row != end ? fmt::format("row {}", *row) : "the end of the list";
  };
  return fmt::format("at position {}, expected {} but got {}", wanted - expected.begin(),
                     describe(wanted, expected.end()), describe(got, actual.end()));
}

template <class T>
Oracle<T>::Oracle(const datasets::BoxSet<T>& set, const Rule& rule, CheckBy check_by)
    : set_(set), rule_(rule), check_by_(check_by) {}

template <class T>
reports::Answer Oracle<T>::judge(std::span<const std::int32_t> rows, const Solve& solve) {
  if (!expected_) {
    by_reference_ = check_by_ == CheckBy::automatic ? suits_reference(set_.view(), rule_, rows)
                                                    : check_by_ == CheckBy::reference;
    expected_ = by_reference_ ? solve_once(find_algorithm("cpu-reference"), set_, rule_)
                              : certify(rows, solve);
  }
  if (const auto difference = first_difference(*expected_, rows)) throw WrongAnswer(*difference);
  return {std::ssize(rows), answer_sha256(rows), by_reference_ ? "reference" : "certificate"};
}

template <class T>
std::vector<std::int32_t> Oracle<T>::certify(std::span<const std::int32_t> rows,
                                             const Solve& solve) const {
  const bool has_caps = rule_.max_per_class || rule_.max_out;
  Rule uncapped_rule = rule_;
  uncapped_rule.max_per_class = uncapped_rule.max_out = std::nullopt;
  const auto uncapped = has_caps ? solve(uncapped_rule) : std::vector(rows.begin(), rows.end());
  if (const auto fault = fault_in_uncapped(set_.view(), rule_, uncapped)) {
    throw WrongAnswer((has_caps ? "without the caps, " : "") + *fault);
  }
  return apply_caps(set_.view(), rule_, uncapped);
}

template class Oracle<float>;
template class Oracle<double>;

}  // namespace nms::harness
