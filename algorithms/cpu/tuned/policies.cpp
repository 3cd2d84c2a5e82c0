// Every policy under any measure and shape, for one group. Each goes through the boxes in order of
// score, and asks the tree for the neighbours of one box at a time. A pair of boxes that lie apart
// is never looked at, and no pair is stored. The greedy policies try blocks of ranks first, and
// Soft-NMS tries dense_soft.cpp. wbf has no tree: see clusters.cpp.
//
// The formulas, and the order in which a box's decays are added up, are the reference's. So the
// answers are the reference's bit for bit.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "algorithms/cpu/tuned/dense_soft.hpp"
#include "algorithms/cpu/tuned/dispatch.hpp"
#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/targets.hpp"
#include "algorithms/measures/overlap.hpp"
#include "algorithms/policies/decay.hpp"
#include "algorithms/policies/merge.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/policies.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/neighbours-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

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

// Gives each box its parent: the first row that may claim it. A box is hidden once it has one.
template <class T>
void claim_first(const RankedGroup<T>& group, Neighbours<T>& unclaimed, const Overlaps<T>& overlaps,
                 const RuleContext<T>& context, std::int32_t* parents) {
  std::iota(parents, parents + group.size, 0);
  unclaimed.show_all();
  for (std::int32_t rank = 0; rank < group.size; ++rank) {
    if (parents[rank] != rank && !chains(context.rule)) continue;
    unclaimed.hide(rank);
    const Box<T> box = unclaimed.box(rank);
    unclaimed.for_each(box, [&](std::int32_t lower, const Box<T>& lower_box) HWY_ATTR {
      if (!may_claim(context.rule, context.input, group.row(rank), group.row(lower)) ||
          !overlaps.conflict(rank, box, lower, lower_box))
        return;
      parents[lower] = rank;
      unclaimed.hide(lower);
    });
  }
}

// Under nmw the parent is the leader that overlaps it most, so a box stays shown until its turn.
template <class T>
void claim_closest(const RankedGroup<T>& group, Neighbours<T>& lower_ranks,
                   const Overlaps<T>& overlaps, std::int32_t* parents, Scratch scratch) {
  auto* const claims = scratch.take<Claim>(group.size);
  std::fill_n(claims, group.size, Claim());
  lower_ranks.show_all();
  for (std::int32_t rank = 0; rank < group.size; ++rank) {
    lower_ranks.hide(rank);
    parents[rank] = claims[rank].rank_or(rank);
    if (parents[rank] != rank) continue;
    const Box<T> box = lower_ranks.box(rank);
    lower_ranks.for_each(box, [&](std::int32_t lower, const Box<T>& lower_box) HWY_ATTR {
      const T overlap = overlaps.of(rank, box, lower, lower_box);
      if (overlap > 0) claims[lower] = std::min(claims[lower], Claim::by_overlap(overlap, rank));
    });
  }
}

// The measure as the second test of suppress_by_blocks. It also notes parents, if they are wanted.
template <class T>
class Measuring final : public Refinement {
 public:
  Measuring(const Overlaps<T>& overlaps, std::int32_t* parents)
      : overlaps_(overlaps), parents_(parents) {}

  HWY_FLATTEN bool confirms(std::int32_t higher, std::int32_t lower) const override {
    if (!overlaps_.conflict(higher, lower)) return false;
    if (parents_ != nullptr) parents_[lower] = higher;
    return true;
  }

 private:
  const Overlaps<T>& overlaps_;
  std::int32_t* parents_;
};

// Greedy NMS by blocks. Returns false where the tree is faster, and for the other policies.
template <class T>
bool try_blocks(RankedGroup<T> group, const Overlaps<T>& overlaps, const TypedRule<T>& rule,
                std::int32_t* parents, Scratch scratch) {
  const TypedVariant<T>& variant = rule.variant;
  if (variant.policy != Policy::greedy && variant.policy != Policy::greedy_nmm) return false;
  const Measuring<T> measuring(overlaps, parents);
  group.refinement = &measuring;
  if (parents != nullptr) {
    std::iota(parents, parents + group.size, 0);
    group.cap = kNoLimit;  // A kept box's members may come after the last kept box.
  } else if (variant.shape == BoxShape::box_3d && variant.measure == Measure().index()) {
    group.solids = &rule;
  }
  return suppress_by_blocks(group, 1, scratch);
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
    return wins_tie(group, context, b.rank, a.rank);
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
  const Policy policy = context.rule.variant.policy;
  auto* const parents =
      context.rule.variant.finds_owners ? scratch.take<std::int32_t>(group.size) : nullptr;
  const Scratch after_parents = scratch;
  const Overlaps<T> overlaps(group, context, scratch);
  if (!try_blocks(group, overlaps, context.rule, parents, scratch)) {
    Neighbours<T> neighbours(team, group, scratch);
    if (policy == Policy::nmw) {
      claim_closest(group, neighbours, overlaps, parents, scratch);
    } else if (parents != nullptr) {
      claim_first(group, neighbours, overlaps, context, parents);
    } else if (policy == Policy::greedy) {
      suppress_greedy(group, neighbours, overlaps);
    } else if (policy == Policy::fast) {
      suppress_fast(group, neighbours, overlaps);
    } else if (policy == Policy::matrix) {
      decay_matrix(group, neighbours, overlaps, context, scratch);
    } else {
      decay_soft(group, neighbours, overlaps, context, scratch);
    }
  }
  if (parents != nullptr) merge_clusters(group, context, parents, after_parents);
}

}  // namespace

NMS_INSTANTIATE(apply_policy, float, double);

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

NMS_EXPORT(apply_policy);

template <class T>
void follow_other_rule(Team team, const RankedGroup<T>& group, const RuleContext<T>& context,
                       Scratch scratch) {
  // A tree has whole leaves and nodes, which are more than a small group's share of the scratch.
  constexpr std::int32_t kSmallGroup = 32;
  std::array<std::byte, 2 * kSmallGroup * kScratchPerRowOfOtherRules<T>> own;
  if (group.size < kSmallGroup) scratch = Scratch(own.data());
  if (context.rule.variant.policy == Policy::wbf) return fuse_clusters(group, context, scratch);
  if (decay_densely(group, context, scratch)) return;
  NMS_DISPATCH(apply_policy, T)(team, group, context, scratch);
}

template void follow_other_rule(Team, const RankedGroup<float>&, const RuleContext<float>&,
                                Scratch);
template void follow_other_rule(Team, const RankedGroup<double>&, const RuleContext<double>&,
                                Scratch);

}  // namespace nms::cpu
#endif
