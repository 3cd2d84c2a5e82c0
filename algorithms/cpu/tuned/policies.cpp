// The rules beside plain greedy NMS, for one group. Each goes through the boxes in order of score,
// and asks the tree for the neighbours of one box at a time. A pair of boxes that lie apart is
// never looked at, and no pair is stored.
//
// The formulas, and the order in which a box's decays are added up, are the reference's. So the
// answers are the reference's bit for bit.
#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/targets.hpp"
#include "algorithms/variants/formulas.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/policies.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/pair_test-inl.hpp"
#include "algorithms/cpu/tuned/tree-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

// The group's tree, in which each box can be shown to searches or hidden from them.
template <class T>
class Neighbours {
 public:
  Neighbours(Team team, const RankedGroup<T>& group, Scratch& scratch, bool shows_all)
      : test_(group.pair),
        tree_(team, group, scratch),
        slots_(scratch.take<std::int32_t>(tree_.leaf_count() * kPack)),
        shown_(scratch.take<std::uint16_t>(tree_.leaf_count())) {
    for (std::int32_t slot = 0; slot < tree_.leaf_count() * kPack; ++slot) {
      slots_[tree_.leaf(slot / kPack).ranks[slot % kPack]] = slot;
    }
    std::fill_n(shown_, tree_.leaf_count(), shows_all ? kWholePack : 0);
    for (std::int32_t padding = group.size; padding % kPack != 0; ++padding) hide(padding);
  }

  bool is_shown(std::int32_t rank) const { return (shown_[leaf_of(rank)] & bit_of(rank)) != 0; }
  void show(std::int32_t rank) { shown_[leaf_of(rank)] |= bit_of(rank); }
  void hide(std::int32_t rank) { shown_[leaf_of(rank)] &= ~bit_of(rank); }

  Box<T> box(std::int32_t rank) const {
    return tree_.leaf(leaf_of(rank)).boxes[slots_[rank] % kPack];
  }

  // Whether any shown box passes the pair test with this one.
  HWY_INLINE bool any(const Box<T>& box) const {
    return tree_.any_leaf_near(box,
                               [&](std::int32_t leaf) HWY_ATTR { return lanes(box, leaf) != 0; });
  }

  // Calls visit(rank, box) for each of them.
  template <class Visit>
  HWY_INLINE void for_each(const Box<T>& box, const Visit& visit) const {
    tree_.for_each_leaf_near(box, [&](std::int32_t index) HWY_ATTR {
      const Leaf<T>& leaf = tree_.leaf(index);
      for (std::uint32_t found = lanes(box, index); found != 0; found &= found - 1) {
        const int lane = std::countr_zero(found);
        visit(leaf.ranks[lane], leaf.boxes[lane]);
      }
    });
  }

 private:
  std::int32_t leaf_of(std::int32_t rank) const { return slots_[rank] / kPack; }
  std::uint32_t bit_of(std::int32_t rank) const { return 1U << slots_[rank] % kPack; }

  HWY_INLINE std::uint32_t lanes(const Box<T>& box, std::int32_t leaf) const {
    if (shown_[leaf] == 0) return 0;
    return shown_[leaf] &
           conflicts<kPack>(test_, box, test_.pair().area(box), tree_.leaf(leaf).boxes, 0);
  }

  ScreenedTest<T> test_;
  Tree<T, false> tree_;
  std::int32_t* slots_;   // By rank: its leaf x kPack + its lane.
  std::uint16_t* shown_;  // By leaf: a bit for each lane.
};

// Fast NMS. The boxes of higher rank are shown, kept or not.
template <class T>
void suppress_fast(Team team, const RankedGroup<T>& group, Scratch scratch) {
  Neighbours<T> higher(team, group, scratch, false);
  for (std::int32_t rank = 0, kept = 0; rank < group.size && kept < group.cap; ++rank) {
    group.is_kept(rank) = !higher.any(higher.box(rank));
    kept += group.is_kept(rank) ? 1 : 0;
    higher.show(rank);
  }
}

// Greedy NMS, where a pair that passes the pair test must pass confirms() too.
template <class T, class Confirms>
void suppress_greedy(Team team, const RankedGroup<T>& group, Scratch scratch,
                     const Confirms& confirms) {
  Neighbours<T> undecided(team, group, scratch, true);
  for (std::int32_t rank = 0, kept = 0; rank < group.size && kept < group.cap; ++rank) {
    if (!undecided.is_shown(rank)) continue;
    undecided.hide(rank);
    group.is_kept(rank) = true;
    ++kept;
    const Box<T> box = undecided.box(rank);
    undecided.for_each(box, [&](std::int32_t lower, const Box<T>& lower_box) HWY_ATTR {
      if (confirms(rank, box, lower, lower_box)) undecided.hide(lower);
    });
  }
}

template <class T>
void suppress_rotated(Team team, RankedGroup<T> group, const RuleContext<T>& context,
                      Scratch scratch) {
  auto* const exact = scratch.take<Oriented>(group.size);
  for (std::int32_t rank = 0; rank < group.size; ++rank) {
    const RotatedRow<T> rotated(context.rule, context.input, group.row(rank));
    exact[rank] = rotated.exact;
    context.bounding_boxes[group.row(rank)] = rotated.bounding_box;
  }
  group.boxes = context.bounding_boxes;
  suppress_greedy(
      team, group, scratch,
      [&](std::int32_t higher, const Box<T>& /*box*/, std::int32_t lower, const Box<T>& /*box*/)
          HWY_ATTR {
            return conflict_by_rotated_iou(context.rule.variant, exact[higher], exact[lower]);
          });
}

// A box with its new score.
template <class T>
struct Candidate {
  T score;
  std::int32_t rank;
};

// Orders candidates by score and then by row, the worst first, as std::push_heap needs it.
template <class T>
auto is_worse(const RankedGroup<T>& group, const RuleContext<T>& context) {
  return [&](const Candidate<T>& a, const Candidate<T>& b) {
    if (a.score != b.score) return a.score < b.score;
    return (group.row(a.rank) > group.row(b.rank)) != context.rule.ties.higher_row_first;
  };
}

template <class T>
void keep(const RankedGroup<T>& group, const RuleContext<T>& context, const Candidate<T>& box) {
  group.is_kept(box.rank) = true;
  context.new_scores[group.row(box.rank)] = box.score;
}

// Soft-NMS. A pick only adds to its neighbours' decays. A box's score is worked out when it comes
// up as the best, and if it has fallen, the box goes into a heap to come up again.
template <class T>
void decay_soft(Team team, const RankedGroup<T>& group, const RuleContext<T>& context,
                Scratch scratch) {
  const TypedVariant<T> variant = context.rule.variant;
  const auto worse = is_worse(group, context);
  const auto given_score = [&](std::int32_t rank) { return context.input.scores[group.row(rank)]; };
  auto* const decays = scratch.take<double>(group.size);  // The score is multiplied by exp(-this).
  auto* const heap = scratch.take<Candidate<T>>(group.size);
  std::fill_n(decays, group.size, 0);
  Neighbours<T> unpicked(team, group, scratch, true);

  Candidate<T>* heap_end = heap;
  for (std::int32_t next = 0, kept = 0;
       kept < group.cap && (next < group.size || heap_end > heap);) {
    // The best is the next box by rank or the top of the heap, going by their last known scores.
    Candidate<T> best{};
    if (next < group.size) best = {given_score(next), next};
    if (heap_end > heap && (next == group.size || worse(best, *heap))) {
      std::pop_heap(heap, heap_end--, worse);
      best = *heap_end;
    } else {
      ++next;
    }
    const double decay = decays[best.rank];
    const T score = decayed(variant, given_score(best.rank), decay == 0 ? 1 : std::exp(-decay));
    if (score < best.score && score >= context.least_score) {
      *heap_end++ = {score, best.rank};
      std::push_heap(heap, heap_end, worse);
      continue;
    }
    unpicked.hide(best.rank);
    if (!(score >= context.least_score)) continue;  // Also for NaN, which is under the floor.
    keep(group, context, {score, best.rank});
    ++kept;
    const Box<T> picked = unpicked.box(best.rank);
    unpicked.for_each(picked, [&](std::int32_t rank, const Box<T>& box) HWY_ATTR {
      decays[rank] += soft_log_decay(variant, soft_iou(group.pair, picked, box));
    });
  }
}

// Matrix NMS. Of a box's terms only the least counts, so only that one needs an exponential.
template <class T>
void decay_matrix(Team team, const RankedGroup<T>& group, const RuleContext<T>& context,
                  Scratch scratch) {
  const TypedVariant<T> variant = context.rule.variant;
  auto* const largest_ious = scratch.take<T>(group.size);  // With any box of higher rank.
  auto* const listed = scratch.take<Candidate<T>>(group.size);
  std::int32_t count = 0;
  Neighbours<T> higher(team, group, scratch, false);
  for (std::int32_t rank = 0; rank < group.size; ++rank) {
    const Box<T> box = higher.box(rank);
    T largest = 0;
    double least = matrix_key(variant, 0, 0);
    higher.for_each(box, [&](std::int32_t other, const Box<T>& other_box) HWY_ATTR {
      const T iou = counted_iou(group.pair, other_box, box);
      largest = greater(largest, iou);
      least = lesser(least, matrix_key(variant, iou, largest_ious[other]));
    });
    largest_ious[rank] = largest;
    higher.show(rank);
    const T score =
        decayed(variant, context.input.scores[group.row(rank)], matrix_factor(variant, least));
    if (score >= context.least_score) listed[count++] = {score, rank};
  }
  const std::int32_t past_cap = std::max(count - group.cap, 0);
  if (past_cap > 0)
    std::nth_element(listed, listed + past_cap, listed + count, is_worse(group, context));
  for (std::int32_t i = past_cap; i < count; ++i) keep(group, context, listed[i]);
}

template <class T>
void apply_policy(Team team, const RankedGroup<T>& group, const RuleContext<T>& context,
                  Scratch scratch) {
  const auto by_distance = [&](std::int32_t /*rank*/, const Box<T>& higher, std::int32_t /*rank*/,
                               const Box<T>& lower) HWY_ATTR {
    return conflict_by_distance(context.rule.variant, group.pair, higher, lower);
  };
  switch (context.rule.variant.kind) {
    case RuleKind::fast:
      return suppress_fast(team, group, scratch);
    case RuleKind::diou:
      return suppress_greedy(team, group, scratch, by_distance);
    case RuleKind::rotated:
      return suppress_rotated(team, group, context, scratch);
    case RuleKind::soft_linear:
    case RuleKind::soft_gaussian:
      return decay_soft(team, group, context, scratch);
    case RuleKind::matrix:
      return decay_matrix(team, group, context, scratch);
    case RuleKind::greedy:
      throw std::logic_error("the greedy rule has strategies of its own");
  }
}

}  // namespace

constexpr auto& apply_policy_32 = apply_policy<float>;
constexpr auto& apply_policy_64 = apply_policy<double>;

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

HWY_EXPORT(apply_policy_32);
HWY_EXPORT(apply_policy_64);

template <class T>
void follow_other_rule(Team team, const RankedGroup<T>& group, const RuleContext<T>& context,
                       Scratch scratch) {
  // A tree has whole leaves and nodes, which are more than a few rows' share of the scratch.
  constexpr std::int32_t kFewRows = 32;
  std::array<std::byte, 2 * kFewRows * kScratchPerRowOfOtherRules<T>> own;
  if (group.size < kFewRows) scratch = Scratch(own.data());
  if constexpr (sizeof(T) == 4) {
    HWY_DYNAMIC_DISPATCH(apply_policy_32)(team, group, context, scratch);
  } else {
    HWY_DYNAMIC_DISPATCH(apply_policy_64)(team, group, context, scratch);
  }
}

template void follow_other_rule(Team, const RankedGroup<float>&, const RuleContext<float>&,
                                Scratch);
template void follow_other_rule(Team, const RankedGroup<double>&, const RuleContext<double>&,
                                Scratch);

}  // namespace nms::cpu
#endif
