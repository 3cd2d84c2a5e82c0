#include "harness/checking/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "harness/checking/replay.hpp"

namespace nms::harness {
namespace {

using Fault = std::optional<std::string>;

// The call's input, with a class for each pair of image and class.
template <class T>
datasets::BoxSet<T> part_of(const datasets::BoxSet<T>& set, std::span<const std::int32_t> rows) {
  const BoxInput<T> input = set.view();
  std::map<std::pair<std::int32_t, std::int32_t>, std::int32_t> groups;
  datasets::BoxSet<T> part;
  for (const std::int32_t row : rows) {
    const auto group =
        groups.try_emplace({input.image_of(row), input.class_of(row)}, std::ssize(groups)).first;
    part.boxes.push_back(set.boxes[row]);
    part.scores.push_back(set.scores[row]);
    part.classes.push_back(group->second);
  }
  return part;
}

template <class T>
Fault fault_in_own_scores(const datasets::BoxSet<T>& set, const CallAnswer& answer) {
  for (std::size_t place = 0; place < answer.kept.size(); ++place) {
    const std::int32_t row = answer.given[answer.kept[place]];
    const std::int32_t previous = answer.given[answer.kept[place > 0 ? place - 1 : 0]];
    if (set.scores[row] > set.scores[previous]) {
      return fmt::format("row {}, with the score {}, must come before row {}, with {}", row,
                         set.scores[row], previous, set.scores[previous]);
    }
    if (!answer.scores.empty() && static_cast<T>(answer.scores[place]) != set.scores[row]) {
      return fmt::format("row {} has the score {}, not {:.9g}", row, set.scores[row],
                         answer.scores[place]);
    }
  }
  return std::nullopt;
}

template <class T>
Fault fault_in_new_scores(const datasets::BoxSet<T>& set, const Rule& rule,
                          const CallAnswer& answer) {
  const datasets::BoxSet<T> part = part_of(set, answer.given);
  const auto replay = [&](const std::vector<std::size_t>& order) {
    std::vector<std::int32_t> rows;
    std::vector<ListedScore> scores;
    for (const std::size_t place : order) {
      rows.push_back(answer.kept[place]);
      if (answer.scores.empty()) continue;
      const double score = answer.scores[place];
      scores.push_back({score, std::isfinite(score) ? std::abs(score) * Scalar<T>::kEpsilon : 0});
    }
    return fault_in_replay(part.view(), rule, rows, scores);
  };
  std::vector<std::size_t> order(answer.kept.size());
  std::iota(order.begin(), order.end(), 0);
  if (!replay(order)) return std::nullopt;

  // The replay wants tied rows in the order of their numbers.
  const auto score_at = [&](std::size_t place) {
    return std::pair(part.scores[answer.kept[place]],
                     answer.scores.empty() ? 0 : answer.scores[place]);
  };
  for (auto first = order.begin(); first != order.end();) {
    const auto last = std::find_if(first + 1, order.end(), [&](std::size_t place) {
      return score_at(place) != score_at(*first);
    });
    std::sort(first, last, [&](auto a, auto b) { return answer.kept[a] < answer.kept[b]; });
    first = last;
  }
  Fault fault = replay(order);
  if (!fault || part.size() == set.size()) return fault;
  return fmt::format("in the call that has row {}, and by that call's own row numbers, {}",
                     answer.given[0], *fault);
}

}  // namespace

template <class T>
Fault fault_in_listing(const datasets::BoxSet<T>& set, const Rule& rule, const CallAnswer& answer) {
  return rule.variant.changes_scores() ? fault_in_new_scores(set, rule, answer)
                                       : fault_in_own_scores(set, answer);
}

template Fault fault_in_listing(const datasets::BoxSet<float>&, const Rule&, const CallAnswer&);
template Fault fault_in_listing(const datasets::BoxSet<double>&, const Rule&, const CallAnswer&);

}  // namespace nms::harness
