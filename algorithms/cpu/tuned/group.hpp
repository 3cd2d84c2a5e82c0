// One image's rows of one class, and the strategies that decide which of them are kept.
#pragma once

#include <cstdint>

#include "algorithms/cpu/tuned/sort.hpp"
#include "algorithms/rule.hpp"

namespace nms::cpu {

// A score key and its row.
template <class T>
using RankedRow = Keyed<ScoreKey<T>>;

// A second test, on the pairs of ranks that pass the pair test. It is asked only about a kept box
// and a lower one that is not yet suppressed, and a box's better suppressors come first.
class Refinement {
 public:
  virtual bool confirms(std::int32_t higher, std::int32_t lower) const = 0;

 protected:
  ~Refinement() = default;
};

// A box's rank is its number within the group, from 0 by falling score. Its place is its position
// among all the sorted rows of its image, whatever their class.
template <class T>
struct RankedGroup {
  PairTest<T> pair;
  const Box<T>* boxes;         // By row.
  const RankedRow<T>* ranked;  // By place.
  bool* kept;                  // By place; false at first, unless it is kept.
  const Keyed32* places;       // The values are the group's places. Null if they are 0, 1, 2...
  std::int32_t size;
  std::int32_t cap;              // Above 0.
  bool repairs_corners = false;  // Whoever copies a box must do so.
  // The next two are only for suppress_by_blocks.
  const Refinement* refinement = nullptr;
  // Set if that refinement only tests the IoU of this rule's 3D boxes, which SIMD code can do.
  const TypedRule<T>* solids = nullptr;

  std::int32_t place(std::int32_t rank) const {
    return places != nullptr ? places[rank].value : rank;
  }
  std::int32_t row(std::int32_t rank) const { return ranked[place(rank)].value; }
  const Box<T>& box(std::int32_t rank) const { return boxes[row(rank)]; }
  bool& is_kept(std::int32_t rank) const { return kept[place(rank)]; }
};

// Costs boxes, plus kept boxes x the centres in their windows, on one thread. Returns false, with
// only some of the kept boxes marked, where the windows hold too many. Tests forbid that, to try
// the grid on any input. Its scratch is 5 coordinates and 14 bytes a box, and under two packs more.
template <class T>
bool suppress_by_grid(const RankedGroup<T>& group, bool may_give_up, Scratch scratch);

// Costs kept boxes x blocks of 512, on one thread. Returns false, with only some of the kept boxes
// marked, once the tree on `tree_threads` threads is forecast to be faster; never if that is 0.
template <class T>
bool suppress_by_blocks(const RankedGroup<T>& group, int tree_threads, Scratch scratch);

// Costs kept boxes x their neighbours. Its scratch fits the share of kBlocksBeforeForecast blocks.
template <class T>
void suppress_by_tree(Team team, const RankedGroup<T>& group, Scratch scratch);

// What the other rules need beside the group.
template <class T>
struct RuleContext {
  const BoxInput<T>& input;
  const TypedRule<T>& rule;
  T* new_scores;         // By row, where the rule changes scores.
  Box<T>* new_boxes;     // By row, where it merges.
  std::int32_t* owners;  // By row, if they are wanted. A leader's own is left as it is.
  Box<T>* search_boxes;  // By row, where they are not the input's boxes.
  // Rows with a lower score may be missing from the group, so a lower new score is not yet final,
  // and its box is not marked as kept.
  T least_score;
};

// Which of two ranks is picked first if their new scores are equal.
template <class T>
bool wins_tie(const RankedGroup<T>& group, const RuleContext<T>& context, std::int32_t rank,
              std::int32_t other) {
  return (group.row(rank) < group.row(other)) != context.rule.ties.higher_row_first;
}

// Any rule but plain greedy NMS. Costs boxes x their neighbours, on one thread.
template <class T>
void follow_other_rule(Team team, const RankedGroup<T>& group, const RuleContext<T>& context,
                       Scratch scratch);

// Marks the leaders as kept, and gives the rule's new boxes, new scores and owners. `parents` has a
// parent for each rank, or the rank itself: see policies/merge.hpp.
template <class T>
void merge_clusters(const RankedGroup<T>& group, const RuleContext<T>& context,
                    const std::int32_t* parents, Scratch scratch);

// The same under wbf, where a row's parent depends on the clusters so far.
template <class T>
void fuse_clusters(const RankedGroup<T>& group, const RuleContext<T>& context, Scratch scratch);

}  // namespace nms::cpu
