// Greedy NMS on one group, visiting boxes in spatial order instead of rank order. This keeps
// searches in the cache and gives each thread its own region. A blocker is a higher-ranked
// conflicting box that is not suppressed. A box with a blocker waits until the blocker is decided.
// A box without one is kept, and suppresses the boxes that it conflicts with.
//
// Marks are never undone, so threads need no lock. A thread that misses one only repeats work.
#include <atomic>

#include "algorithms/cpu/tuned/dispatch.hpp"
#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/tree.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/pair_test-inl.hpp"
#include "algorithms/cpu/tuned/tree-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

// A box is named by its slot: its leaf x kPack + its lane.
template <class T, bool kPlain>
class Resolver {
 public:
  Resolver(Team team, PairTest<T, kPlain> pair, const RankedGroup<T>& group, Scratch scratch)
      : team_(team),
        group_(group),
        test_(pair),
        tree_(team, group, scratch),
        marks_(scratch.take<std::uint32_t>(tree_.leaf_count())),
        waiting_(scratch.take<std::int32_t>(tree_.leaf_count() * kPack)) {}

  void run() {
    const std::int32_t leaves = tree_.leaf_count();
    team_.for_each_part(leaves, [&](int /*index*/, Range part) HWY_ATTR {
      std::fill_n(marks_ + part.begin, part.size(), 0);
      std::fill_n(waiting_ + part.begin * kPack, part.size() * kPack, kNobody);
    });
    marks_[leaves - 1] = (kWholePack << (group_.size - (leaves - 1) * kPack)) & kWholePack;
    team_.for_each((leaves - 1) / kLeavesPerTask + 1, [&](std::int32_t task) HWY_ATTR {
      const Range own{task * kLeavesPerTask, std::min((task + 1) * kLeavesPerTask, leaves)};
      for (std::int32_t leaf = own.begin; leaf < own.end; ++leaf) {
        while (const std::uint32_t open = undecided(leaf)) {
          decide(leaf * kPack + std::countr_zero(open));
        }
      }
      report(own);
    });
  }

 private:
  static constexpr std::int32_t kNobody = -1;

  struct Conflicts {
    std::int32_t leaf;
    std::uint32_t lanes;
  };

  // The low half has a bit for each suppressed box, and the high half for each kept one.
  std::uint32_t marks(std::int32_t leaf) const {
    return std::atomic_ref(marks_[leaf]).load(std::memory_order_relaxed);
  }

  void mark(std::int32_t leaf, std::uint32_t bits) const {
    if (team_.size() == 1) {
      marks_[leaf] |= bits;
    } else {
      std::atomic_ref(marks_[leaf]).fetch_or(bits, std::memory_order_relaxed);
    }
  }

  std::uint32_t undecided(std::int32_t leaf) const {
    const std::uint32_t bits = marks(leaf);
    return ~(bits | bits >> kPack) & kWholePack;
  }

  // Follows the chain of blockers, then returns along the links in waiting_, which always lead to
  // lower-ranked boxes. If another thread redirects a link, `start` may stay undecided.
  void decide(std::int32_t start) const {
    for (std::int32_t slot = start; slot != kNobody;) {
      const bool suppressed = (marks(slot / kPack) >> (slot % kPack) & 1) != 0;
      const std::int32_t blocker = suppressed ? kNobody : keep_unless_blocked(slot);
      if (blocker != kNobody) {
        std::atomic_ref(waiting_[blocker]).store(slot, std::memory_order_relaxed);
        slot = blocker;
      } else if (slot == start) {
        return;
      } else {
        slot = std::atomic_ref(waiting_[slot]).load(std::memory_order_relaxed);
      }
    }
  }

  // Calls visit(leaf, lanes) with the unsuppressed boxes that conflict with `slot`; lanes may be 0.
  template <class Visit>
  HWY_INLINE void for_each_conflict(std::uint32_t slot, const Visit& visit) const {
    const std::int32_t home = slot / kPack;
    const std::uint32_t lane = slot % kPack;
    const Box<T> box = tree_.leaf(home).boxes[lane];
    tree_.for_each_leaf_near(box, [&](std::int32_t leaf) HWY_ATTR {
      const std::uint32_t lanes =
          conflicts<kPack>(test_, box, test_.pair().area(box), tree_.leaf(leaf).boxes, 0);
      visit(leaf, lanes & ~marks(leaf) & ~(static_cast<std::uint32_t>(leaf == home) << lane));
    });
  }

  // Returns the best-ranked blocker. If there is none, keeps the box and returns kNobody.
  std::int32_t keep_unless_blocked(std::int32_t slot) const {
    const auto rank_and_slot = [&](std::uint32_t at) HWY_ATTR {
      return static_cast<std::uint64_t>(tree_.leaf(at / kPack).ranks[at % kPack]) << 32 | at;
    };
    const std::uint64_t own = rank_and_slot(slot);
    std::uint64_t best = own;
    std::array<Conflicts, kRememberedLeaves> found;
    std::size_t count = 0;
    for_each_conflict(slot, [&](std::int32_t leaf, std::uint32_t lanes) HWY_ATTR {
      const std::uint64_t first =
          rank_and_slot(leaf * kPack + std::countr_zero(lanes | 1U << (kPack - 1)));
      best = std::min(best, first | -static_cast<std::uint64_t>(lanes == 0));
      found[count % found.size()] = {leaf, lanes};
      count += lanes != 0 ? 1 : 0;
    });
    if (best != own) return static_cast<std::int32_t>(best);

    if (count < found.size()) {
      for (const auto& [leaf, lanes] : std::span(found.data(), count)) mark(leaf, lanes);
    } else {
      for_each_conflict(slot, [&](std::int32_t leaf, std::uint32_t lanes) HWY_ATTR {
        if (lanes != 0) mark(leaf, lanes);
      });
    }
    mark(slot / kPack, 1U << (kPack + slot % kPack));
    return kNobody;
  }

  void report(Range leaves) const {
    for (std::int32_t leaf = leaves.begin; leaf < leaves.end; ++leaf) {
      for (std::uint32_t kept = marks(leaf) >> kPack; kept != 0; kept &= kept - 1) {
        group_.is_kept(tree_.leaf(leaf).ranks[std::countr_zero(kept)]) = true;
      }
    }
  }

  Team team_;
  RankedGroup<T> group_;
  ScreenedTest<T, kPlain> test_;
  Tree<T, kPlain> tree_;
  std::uint32_t* marks_;   // By leaf.
  std::int32_t* waiting_;  // By slot: a box that was last seen to wait for this one.
};

template <class T>
void walk_tree(Team team, const RankedGroup<T>& group, Scratch scratch) {
  with_simplest(group.pair,
                [&](auto pair) HWY_ATTR { Resolver(team, pair, group, scratch).run(); });
  if (group.cap >= group.size) return;
  for (std::int32_t rank = 0, kept = 0; rank < group.size; ++rank) {
    kept += group.is_kept(rank) ? 1 : 0;
    if (kept > group.cap) group.is_kept(rank) = false;
  }
}

}  // namespace

NMS_INSTANTIATE(walk_tree, float, double);

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

NMS_EXPORT(walk_tree);

template <class T>
void suppress_by_tree(Team team, const RankedGroup<T>& group, Scratch scratch) {
  NMS_DISPATCH(walk_tree, T)(team, group, scratch);
}

template void suppress_by_tree(Team, const RankedGroup<float>&, Scratch);
template void suppress_by_tree(Team, const RankedGroup<double>&, Scratch);

}  // namespace nms::cpu
#endif
