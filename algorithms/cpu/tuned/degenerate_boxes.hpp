// Greedy NMS under OpenCV's overlap, on a group that may hold degenerate boxes. Those can conflict
// at any distance, so each is tested against every box. The usual strategies decide the others.
//
// A kept empty or flipped box suppresses all later ones, so a group seldom keeps more than one. The
// usual cost is therefore one pass over the group, and at most a second run of the strategies.
#pragma once

#include <cstdint>
#include <utility>

#include "algorithms/convention.hpp"
#include "algorithms/cpu/tuned/group.hpp"

namespace nms::cpu {

template <class T>
class GroupWithDegenerateBoxes {
 public:
  // It takes kDegenerateScratchPerRow of the scratch, and leaves the rest to the strategies.
  GroupWithDegenerateBoxes(const RankedGroup<T>& group, const TypedRule<T>& rule, Scratch scratch)
      : group_(group),
        rule_(rule),
        places_(scratch.take<Keyed32>(group.size)),
        states_(scratch.take<State>(group.size)),
        rest_(scratch) {
    for (std::int32_t rank = 0; rank < group.size; ++rank)
      states_[rank] = is_degenerate(rule, group.box(rank)) ? State::degenerate : State::ordinary;
  }

  // suppress(group, scratch) decides a group that has no degenerate box.
  template <class Suppress>
  void decide(const Suppress& suppress) {
    decide_ordinary_boxes(suppress);
    // The marks before `rank` are final.
    for (std::int32_t rank = 0, kept = 0; rank < group_.size; ++rank) {
      if (kept == group_.cap) {
        group_.is_kept(rank) = false;
      } else if (states_[rank] == State::degenerate && !is_suppressed(rank)) {
        group_.is_kept(rank) = true;
        // A box that is no longer kept frees those that it suppressed.
        if (suppress_lower_ranks(rank)) decide_ordinary_boxes(suppress);
      }
      kept += group_.is_kept(rank) ? 1 : 0;
    }
  }

 private:
  enum class State : std::uint8_t { ordinary, degenerate, suppressed_by_degenerate };

  template <class Suppress>
  void decide_ordinary_boxes(const Suppress& suppress) {
    RankedGroup<T> ordinary = group_;
    ordinary.places = places_;
    ordinary.size = 0;
    for (std::int32_t rank = 0; rank < group_.size; ++rank) {
      if (states_[rank] != State::ordinary) continue;
      places_[ordinary.size++] = {0, group_.place(rank)};
      group_.is_kept(rank) = false;
    }
    if (ordinary.size > 0) suppress(ordinary, rest_);
  }

  bool conflict(std::int32_t higher, std::int32_t lower) const {
    const Box<T> a = rule_.repaired(group_.box(higher));
    const Box<T> b = rule_.repaired(group_.box(lower));
    return rule_.conflict_as_empty(a, b) || rule_.pair.conflict(a, b);
  }

  bool is_suppressed(std::int32_t rank) const {
    for (std::int32_t higher = 0; higher < rank; ++higher) {
      if (group_.is_kept(higher) && conflict(higher, rank)) return true;
    }
    return false;
  }

  // Returns whether one of the suppressed boxes was marked as kept.
  bool suppress_lower_ranks(std::int32_t rank) {
    bool was_kept = false;
    for (std::int32_t lower = rank + 1; lower < group_.size; ++lower) {
      if (!conflict(rank, lower)) continue;
      states_[lower] = State::suppressed_by_degenerate;
      was_kept |= std::exchange(group_.is_kept(lower), false);
    }
    return was_kept;
  }

  const RankedGroup<T>& group_;
  const TypedRule<T>& rule_;
  Keyed32* places_;  // Of the ordinary boxes.
  State* states_;    // By rank.
  Scratch rest_;
};

}  // namespace nms::cpu
