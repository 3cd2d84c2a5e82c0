#include "harness/checking/certificate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "algorithms/ranking.hpp"
#include "harness/checking/box_tree.hpp"

namespace nms::harness {
namespace {

using RowSpan = std::span<const std::int32_t>;
using GroupKey = std::pair<std::int32_t, std::int32_t>;

template <class T>
GroupKey group_key(const BoxInput<T>& input, std::int32_t row) {
  return {input.image_of(row), input.class_of(row)};
}

template <class T>
std::vector<bool> passes_filters(const BoxInput<T>& input, const TypedRule<T>& rule) {
  std::map<std::int32_t, std::vector<std::int32_t>> images;
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (rule.admits(input.boxes[row], input.scores[row]))
      images[input.image_of(row)].push_back(row);
  }
  std::vector<bool> passes(input.count);
  for (auto& [image, rows] : images) {
    if (std::ssize(rows) > rule.top_k) {
      std::nth_element(rows.begin(), rows.begin() + rule.top_k, rows.end(),
                       [&](auto a, auto b) { return ranks_before(input, a, b, rule.ties); });
      rows.resize(rule.top_k);
    }
    for (const std::int32_t row : rows) passes[row] = true;
  }
  return passes;
}

// Checks that the rows exist, pass the filters and are strictly ordered, which rules out repeats.
template <class T>
std::optional<std::string> fault_in_list(const BoxInput<T>& input, TieOrder ties,
                                         const std::vector<bool>& passes, RowSpan rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < 0 || rows[i] >= input.count) {
      return fmt::format("position {} holds {}, which is not a row", i, rows[i]);
    }
    if (!passes[rows[i]]) return fmt::format("row {} is kept but fails the filters", rows[i]);
    if (i > 0 && !ranks_before(input, rows[i - 1], rows[i], ties)) {
      return fmt::format("row {} at position {} is out of order after row {}", rows[i], i,
                         rows[i - 1]);
    }
  }
  return std::nullopt;
}

template <class T>
std::map<GroupKey, BoxTree<T>> build_trees(const BoxInput<T>& input, const TypedRule<T>& rule,
                                           RowSpan rows) {
  std::map<GroupKey, std::vector<typename BoxTree<T>::Item>> groups;
  for (const std::int32_t row : rows)
    groups[group_key(input, row)].push_back({rule.repaired(input.boxes[row]), row});
  std::map<GroupKey, BoxTree<T>> trees;
  for (auto& [group, items] : groups) trees.emplace(group, std::move(items));
  return trees;
}

// Whether OpenCV may have two boxes overlap at any distance. If any two do, so do the two smallest.
template <class T>
bool may_have_empty_pair(const BoxInput<T>& input, const TypedRule<T>& rule,
                         const std::vector<bool>& passes) {
  if (!rule.empty_boxes_conflict) return false;
  std::vector<double> areas;
  for (std::int32_t row = 0; row < input.count; ++row) {
    const Box<T> box = rule.repaired(input.boxes[row]);
    const double area = rule.pair.wide_areas(box, rule.pair.empty_box()).union_area;
    if (passes[row] && !std::isnan(area)) areas.push_back(area);
  }
  if (areas.size() < 2) return false;
  std::partial_sort(areas.begin(), areas.begin() + 2, areas.end());
  return !(areas[0] + areas[1] > 2 * Scalar<double>::kEpsilon);
}

}  // namespace

template <class T>
std::optional<std::string> fault_in_uncapped(BoxInput<T> input, const Rule& rule, RowSpan rows) {
  if (rule.agnostic) input.classes = nullptr;
  const TypedRule<T> typed(rule);
  const std::vector<bool> passes = passes_filters(input, typed);
  if (auto fault = fault_in_list(input, typed.ties, passes, rows)) return fault;

  std::vector<bool> is_kept(input.count);
  for (const std::int32_t row : rows) is_kept[row] = true;
  const std::map<GroupKey, BoxTree<T>> trees = build_trees(input, typed, rows);
  // A suppressor lies within this distance of a box.
  const bool is_local =
      typed.pair.needs_intersection() && !may_have_empty_pair(input, typed, passes);
  const T reach = is_local ? typed.pair.pad : INFINITY;

  // Report the best-ranked wrong row, since later errors may only be its consequences.
  std::optional<std::string> fault;
  std::int32_t faulty_row = 0;
  for (std::int32_t row = 0; row < input.count; ++row) {
    if (!passes[row] || (fault && ranks_before(input, faulty_row, row, typed.ties))) continue;
    const Box<T> box = typed.repaired(input.boxes[row]);
    const Box<T> around{box.x1 - reach, box.y1 - reach, box.x2 + reach, box.y2 + reach};
    const auto suppresses = [&](const auto& kept) {
      return (typed.pair.exceeded_by(kept.box, box) || typed.conflict_as_empty(kept.box, box)) &&
             ranks_before(input, kept.row, row, typed.ties);
    };
    const auto tree = trees.find(group_key(input, row));
    const auto suppressor =
        tree != trees.end() ? tree->second.find(around, suppresses) : std::nullopt;
    if (is_kept[row] != suppressor.has_value()) continue;
    faulty_row = row;
    fault = suppressor ? fmt::format("row {} is kept though row {} suppresses it", row, *suppressor)
                       : fmt::format("row {} is missing though no kept row suppresses it", row);
  }
  return fault;
}

template <class T>
std::vector<std::int32_t> apply_caps(BoxInput<T> input, const Rule& rule, RowSpan uncapped) {
  if (rule.agnostic) input.classes = nullptr;
  std::map<GroupKey, std::int32_t> in_group;
  std::map<std::int32_t, std::int32_t> in_image;
  std::vector<std::int32_t> capped;
  for (const std::int32_t row : uncapped) {
    if (++in_group[group_key(input, row)] > rule.max_per_class.value_or(kNoLimit)) continue;
    if (++in_image[input.image_of(row)] > rule.max_out.value_or(kNoLimit)) continue;
    capped.push_back(row);
  }
  return capped;
}

template std::optional<std::string> fault_in_uncapped(BoxInput<float>, const Rule&, RowSpan);
template std::optional<std::string> fault_in_uncapped(BoxInput<double>, const Rule&, RowSpan);
template std::vector<std::int32_t> apply_caps(BoxInput<float>, const Rule&, RowSpan);
template std::vector<std::int32_t> apply_caps(BoxInput<double>, const Rule&, RowSpan);

}  // namespace nms::harness
