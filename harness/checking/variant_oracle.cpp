#include "harness/checking/variant_oracle.hpp"

#include <map>

#include "algorithms/registry.hpp"
#include "harness/boxes/prepared_call.hpp"
#include "harness/checking/hashes.hpp"
#include "harness/checking/replay.hpp"
#include "harness/trial.hpp"

namespace nms::harness {
namespace {

template <class T>
bool suits_reference(const BoxInput<T>& input, const Rule& rule) {
  constexpr double kMaxPairs = 1e9;  // Some seconds.
  std::map<std::pair<std::int32_t, std::int32_t>, std::int32_t> sizes;
  double pairs = 0;
  for (std::int32_t row = 0; row < input.count; ++row) {
    const std::int32_t before =
        sizes[{input.image_of(row), rule.agnostic ? 0 : input.class_of(row)}]++;
    if (before < rule.top_k.value_or(kNoLimit)) pairs += before;
  }
  return pairs <= kMaxPairs;
}

template <class T>
bool are_equal(const Scored<T>& one, const Scored<T>& other) {
  return one.rows == other.rows && one.scores == other.scores;
}

}  // namespace

template <class T>
const Scored<T>* VariantOracle<T>::reference() {
  if (check_by_ == CheckBy::automatic) {
    check_by_ = suits_reference(set_.view(), rule_) ? CheckBy::reference : CheckBy::certificate;
  }
  if (check_by_ != CheckBy::reference) return nullptr;
  if (!reference_) reference_ = score_once(find_algorithm("cpu-reference"), set_, rule_);
  return &*reference_;
}

template <class T>
reports::Answer VariantOracle<T>::judge(const Scored<T>& answer) {
  if (!(last_replayed_ && are_equal(*last_replayed_, answer))) {
    std::vector<ListedScore> scores;
    scores.reserve(answer.scores.size());
    for (const T score : answer.scores) scores.push_back({score});
    if (const auto fault = fault_in_replay(set_.view(), rule_, answer.rows, scores))
      throw WrongAnswer(*fault);
    last_replayed_ = answer;
  }
  const Scored<T>* const expected = reference();
  const bool is_the_references = expected != nullptr && are_equal(*expected, answer);
  return {std::ssize(answer.rows), answer_sha256(answer.rows),
          is_the_references ? "reference" : "replay"};
}

template class VariantOracle<float>;
template class VariantOracle<double>;

}  // namespace nms::harness
