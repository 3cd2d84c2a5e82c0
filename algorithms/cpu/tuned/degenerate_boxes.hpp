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

// suppress(group, scratch) decides a group that has no degenerate box. This function takes
// kDegenerateScratchPerRow of the scratch, and passes on the rest.
template <class T, class Suppress>
void suppress_with_degenerate_boxes(const RankedGroup<T>& group, const TypedRule<T>& rule,
                                    Scratch scratch, const Suppress& suppress) {
  enum class State : std::uint8_t { ordinary, degenerate, suppressed_by_degenerate };
  auto* const places = scratch.take<Keyed32>(group.size);
  auto* const states = scratch.take<State>(group.size);
  const auto box_at = [&](std::int32_t rank) { return rule.repaired(group.box(rank)); };
  const auto conflict = [&](std::int32_t higher, std::int32_t lower) {
    return rule.conflict_as_empty(box_at(higher), box_at(lower)) ||
           rule.pair.conflict(box_at(higher), box_at(lower));
  };
  const auto decide_ordinary_boxes = [&] {
    RankedGroup<T> ordinary = group;
    ordinary.places = places;
    ordinary.size = 0;
    for (std::int32_t rank = 0; rank < group.size; ++rank) {
      if (states[rank] != State::ordinary) continue;
      places[ordinary.size++] = {0, group.place(rank)};
      group.is_kept(rank) = false;
    }
    if (ordinary.size > 0) suppress(ordinary, scratch);
  };
  const auto is_suppressed = [&](std::int32_t rank) {
    for (std::int32_t higher = 0; higher < rank; ++higher) {
      if (group.is_kept(higher) && conflict(higher, rank)) return true;
    }
    return false;
  };
  // Returns whether one of them was marked as kept.
  const auto suppress_lower_ranks = [&](std::int32_t rank) {
    bool was_kept = false;
    for (std::int32_t lower = rank + 1; lower < group.size; ++lower) {
      if (!conflict(rank, lower)) continue;
      states[lower] = State::suppressed_by_degenerate;
      was_kept |= std::exchange(group.is_kept(lower), false);
    }
    return was_kept;
  };

  for (std::int32_t rank = 0; rank < group.size; ++rank)
    states[rank] = is_degenerate(rule, group.box(rank)) ? State::degenerate : State::ordinary;
  decide_ordinary_boxes();
  // The marks before `rank` are final.
  for (std::int32_t rank = 0, kept = 0; rank < group.size; ++rank) {
    if (kept == group.cap) {
      group.is_kept(rank) = false;
    } else if (states[rank] == State::degenerate && !is_suppressed(rank)) {
      group.is_kept(rank) = true;
      // A box that is no longer kept frees those that it suppressed.
      if (suppress_lower_ranks(rank)) decide_ordinary_boxes();
    }
    kept += group.is_kept(rank) ? 1 : 0;
  }
}

}  // namespace nms::cpu
