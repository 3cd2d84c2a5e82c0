// Every policy under any measure and shape, for one group. Each goes through the boxes in order of
// score, and asks the tree for the neighbours of one box at a time. A pair of boxes that lie apart
// is never looked at, and no pair is stored.
//
// The formulas, and the order in which a box's decays are added up, are the reference's. So the
// answers are the reference's bit for bit.
#include <algorithm>
#include <array>
#include <cmath>

#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/targets.hpp"
#include "algorithms/measures/overlap.hpp"
#include "algorithms/policies/decay.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/policies.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/pair_test-inl.hpp"
#include "algorithms/cpu/tuned/tree-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

// The group's tree, in which each box can be shown to searches or hidden from them. At first all
// are hidden.
template <class T>
class Neighbours {
 public:
  Neighbours(Team team, const RankedGroup<T>& group, Scratch& scratch)
      : size_(group.size),
        test_(group.pair),
        tree_(team, group, scratch),
        slots_(scratch.take<std::int32_t>(tree_.leaf_count() * kPack)),
        shown_(scratch.take<std::uint16_t>(tree_.leaf_count())) {
    for (std::int32_t slot = 0; slot < tree_.leaf_count() * kPack; ++slot) {
      slots_[tree_.leaf(slot / kPack).ranks[slot % kPack]] = slot;
    }
    std::fill_n(shown_, tree_.leaf_count(), 0);
  }

  void show_all() {
    std::fill_n(shown_, tree_.leaf_count(), kWholePack);
    for (std::int32_t padding = size_; padding % kPack != 0; ++padding) hide(padding);
  }

  bool is_shown(std::int32_t rank) const { return (shown_[leaf_of(rank)] & bit_of(rank)) != 0; }
  void show(std::int32_t rank) { shown_[leaf_of(rank)] |= bit_of(rank); }
  void hide(std::int32_t rank) { shown_[leaf_of(rank)] &= ~bit_of(rank); }

  Box<T> box(std::int32_t rank) const {
    return tree_.leaf(leaf_of(rank)).boxes[slots_[rank] % kPack];
  }

  // Calls test(rank, box) for each shown box that passes the pair test with this one, until that
  // returns true. Returns whether it did.
  template <class Test>
  HWY_INLINE bool any(const Box<T>& box, const Test& test) const {
    return tree_.any_leaf_near(box, [&](std::int32_t index) HWY_ATTR {
      const Leaf<T>& leaf = tree_.leaf(index);
      for (std::uint32_t found = lanes(box, index); found != 0; found &= found - 1) {
        const int lane = std::countr_zero(found);
        if (test(leaf.ranks[lane], leaf.boxes[lane])) return true;
      }
      return false;
    });
  }

  template <class Visit>
  HWY_INLINE void for_each(const Box<T>& box, const Visit& visit) const {
    any(box, [&](std::int32_t rank, const Box<T>& other) HWY_ATTR {
      visit(rank, other);
      return false;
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

  std::int32_t size_;
  ScreenedTest<T> test_;
  Tree<T, false> tree_;
  std::int32_t* slots_;   // By rank: its leaf x kPack + its lane.
  std::uint16_t* shown_;  // By leaf: a bit for each lane.
};

// The rule's measure, on pairs that the tree has found. A box is given by its rank and search box.
template <class T>
class Overlaps {
 public:
  // Points the group at its search boxes, where those are not the input's.
  Overlaps(RankedGroup<T>& group, const RuleContext<T>& context, Scratch& scratch)
      : rule_(context.rule) {
    if (rule_.variant.takes_corners) return;
    oriented_ = scratch.take<Oriented>(group.size);
    for (std::int32_t rank = 0; rank < group.size; ++rank) {
      const MeasuredRow<T> row(rule_, context.input, group.row(rank));
      oriented_[rank] = row.oriented;
      context.search_boxes[group.row(rank)] = row.search_box;
    }
    group.boxes = context.search_boxes;
  }

  HWY_INLINE T of(std::int32_t a, const Box<T>& box_a, std::int32_t b, const Box<T>& box_b) const {
    if (rule_.variant.is_box_iou) return rule_.pair.areas(box_a, box_b).iou();
    return measured(a, box_a, b, box_b);
  }

  HWY_INLINE bool conflict(std::int32_t a, const Box<T>& box_a, std::int32_t b,
                           const Box<T>& box_b) const {
    return rule_.variant.is_box_iou || of(a, box_a, b, box_b) > 0;
  }

 private:
  HWY_NOINLINE HWY_FLATTEN T measured(std::int32_t a, const Box<T>& box_a, std::int32_t b,
                                      const Box<T>& box_b) const {
    return oriented_ != nullptr ? counted_overlap(rule_, oriented_[a], oriented_[b])
                                : counted_overlap(rule_, box_a, box_b);
  }

  const TypedRule<T>& rule_;
  Oriented* oriented_ = nullptr;  // By rank.
};

// Fast NMS. The boxes of higher rank are shown, kept or not.
template <class T>
void suppress_fast(const RankedGroup<T>& group, Neighbours<T>& higher,
                   const Overlaps<T>& overlaps) {
  for (std::int32_t rank = 0, kept = 0; rank < group.size && kept < group.cap; ++rank) {
    const Box<T> box = higher.box(rank);
    group.is_kept(rank) =
        !higher.any(box, [&](std::int32_t other, const Box<T>& other_box)
                             HWY_ATTR { return overlaps.conflict(other, other_box, rank, box); });
    kept += group.is_kept(rank) ? 1 : 0;
    higher.show(rank);
  }
}

template <class T>
void suppress_greedy(const RankedGroup<T>& group, Neighbours<T>& undecided,
                     const Overlaps<T>& overlaps) {
  undecided.show_all();
  for (std::int32_t rank = 0, kept = 0; rank < group.size && kept < group.cap; ++rank) {
    if (!undecided.is_shown(rank)) continue;
    undecided.hide(rank);
    group.is_kept(rank) = true;
    ++kept;
    const Box<T> box = undecided.box(rank);
    undecided.for_each(box, [&](std::int32_t lower, const Box<T>& lower_box) HWY_ATTR {
      if (overlaps.conflict(rank, box, lower, lower_box)) undecided.hide(lower);
    });
  }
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
void decay_soft(const RankedGroup<T>& group, Neighbours<T>& unpicked, const Overlaps<T>& overlaps,
                const RuleContext<T>& context, Scratch scratch) {
  const TypedVariant<T> variant = context.rule.variant;
  const auto worse = is_worse(group, context);
  const auto given_score = [&](std::int32_t rank) { return context.input.scores[group.row(rank)]; };
  auto* const decays = scratch.take<double>(group.size);  // The score is multiplied by exp(-this).
  auto* const heap = scratch.take<Candidate<T>>(group.size);
  std::fill_n(decays, group.size, 0);
  unpicked.show_all();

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
      decays[rank] += soft_log_decay(variant, overlaps.of(best.rank, picked, rank, box));
    });
  }
}

// Matrix NMS. Of a box's terms only the least counts, so only that one needs an exponential.
template <class T>
void decay_matrix(const RankedGroup<T>& group, Neighbours<T>& higher, const Overlaps<T>& overlaps,
                  const RuleContext<T>& context, Scratch scratch) {
  const TypedVariant<T> variant = context.rule.variant;
  auto* const largest_overlaps = scratch.take<T>(group.size);  // With any box of higher rank.
  auto* const listed = scratch.take<Candidate<T>>(group.size);
  std::int32_t count = 0;
  for (std::int32_t rank = 0; rank < group.size; ++rank) {
    const Box<T> box = higher.box(rank);
    T largest = 0;
    double least = matrix_key(variant, 0, 0);
    higher.for_each(box, [&](std::int32_t other, const Box<T>& other_box) HWY_ATTR {
      const T overlap = overlaps.of(other, other_box, rank, box);
      largest = greater(largest, overlap);
      least = lesser(least, matrix_key(variant, overlap, largest_overlaps[other]));
    });
    largest_overlaps[rank] = largest;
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

// Without HWY_FLATTEN, GCC stops inlining the search, which then takes half as long again.
template <class T>
HWY_FLATTEN void apply_policy(Team team, RankedGroup<T> group, const RuleContext<T>& context,
                              Scratch scratch) {
  const Overlaps<T> overlaps(group, context, scratch);
  Neighbours<T> neighbours(team, group, scratch);
  switch (context.rule.variant.policy) {
    case Policy::greedy:
      return suppress_greedy(group, neighbours, overlaps);
    case Policy::fast:
      return suppress_fast(group, neighbours, overlaps);
    case Policy::soft_linear:
    case Policy::soft_gaussian:
      return decay_soft(group, neighbours, overlaps, context, scratch);
    case Policy::matrix:
      return decay_matrix(group, neighbours, overlaps, context, scratch);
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
