// cpu-cluster: Cluster-NMS. Every box starts as a survivor. In each round, a box survives unless it
// conflicts with a higher-ranked survivor of the previous round. The fixed point is the greedy
// answer. Short per-box lists of conflicts, found with a grid, replace the usual N x N matrix.
// Cost: one grid search per box, then one pass per round. A chain of N boxes takes about N rounds.
#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "algorithms/algorithm.hpp"
#include "algorithms/arena.hpp"
#include "algorithms/spatial_grid.hpp"

namespace nms {
namespace {

using Rank = std::int32_t;

template <class T>
class Cluster {
 public:
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.host = Arena::bytes_for<Cluster>(shape.count, rule)};
  }

  static void run(const Call<T>& call) {
    Arena arena(call.workspace.host);
    Cluster cluster(arena, call.input.count, call.rule);
    cluster.rank(call.input);
    cluster.index();
    cluster.list_blockers();
    cluster.iterate();
    cluster.emit(call.output);
  }

  Cluster(Arena& arena, std::int32_t count, const TypedRule<T>& rule)
      : rule_(rule),
        grid_(rule.pair),
        buckets_(std::bit_ceil<std::uint32_t>(count)),
        rows_(arena.take<std::int32_t>(count)),
        boxes_(arena.take<Box<T>>(count)),
        groups_(arena.take<Group>(count)),
        bucket_starts_(arena.take<std::int32_t>(buckets_ + 1)),
        by_bucket_(arena.take<Rank>(count)),
        list_starts_(arena.take<std::int64_t>(count + 1)),
        lists_(arena.take<Rank>(std::size_t{kListSlots} * count)),
        survives_(arena.take<bool>(count)),
        survives_next_(arena.take<bool>(count)) {}

 private:
  static constexpr int kListSlots = 16;

  void rank(const BoxInput<T>& input) {
    std::int32_t* end = rows_;
    for (std::int32_t row = 0; row < input.count; ++row) {
      if (rule_.admits(input.boxes[row], input.scores[row])) *end++ = row;
    }
    std::sort(rows_, end, [&](auto a, auto b) { return ranks_before(input, a, b, rule_.ties); });
    for (const std::int32_t row : std::span(rows_, end)) {
      const Group group = input.group_of(row);
      if (is_past(rule_.top_k, count_,
                  [&](Rank other) { return groups_[other].image == group.image; }))
        continue;
      boxes_[count_] = rule_.repaired(input.boxes[row]);
      groups_[count_] = group;
      rows_[count_++] = row;
    }
  }

  // Whether the next entry would exceed `cap`, in a list that keeps alike entries together.
  template <class IsAlike>
  static bool is_past(std::int32_t cap, std::int32_t size, IsAlike is_alike) {
    return cap == 0 || (size >= cap && is_alike(size - cap));
  }

  bool is_filed(Rank rank) const {
    return rule_.pair.needs_intersection() && !rule_.pair.is_inert(boxes_[rank]);
  }

  std::uint32_t bucket_of(Rank rank, Cell cell) const {
    return hash_cell(hash_group(groups_[rank]), cell) & (buckets_ - 1);
  }

  // Counting sort by grid bucket. Ranks ascend within a bucket, so a search can stop early.
  void index() {
    std::fill_n(bucket_starts_, buckets_ + 1, 0);
    for (Rank rank = 0; rank < count_; ++rank) {
      if (!is_filed(rank)) continue;
      const Cell cell = grid_.cell_of(boxes_[rank]);
      levels_ = {std::min(levels_.first, cell.level), std::max(levels_.last, cell.level)};
      ++bucket_starts_[bucket_of(rank, cell)];
    }
    std::partial_sum(bucket_starts_, bucket_starts_ + buckets_ + 1, bucket_starts_);
    for (Rank rank = count_ - 1; rank >= 0; --rank) {
      if (is_filed(rank))
        by_bucket_[--bucket_starts_[bucket_of(rank, grid_.cell_of(boxes_[rank]))]] = rank;
    }
  }

  // Calls is_final on each higher-ranked box that conflicts with `rank`, until it returns true.
  template <class IsFinal>
  bool search(Rank rank, IsFinal is_final) const {
    const auto ends = [&](Rank other) {
      return groups_[other] == groups_[rank] && rule_.pair.conflict(boxes_[other], boxes_[rank]) &&
             is_final(other);
    };
    if (rule_.pair.needs_intersection()) {
      if (!is_filed(rank)) return false;
      const auto reach = grid_.reach_of(boxes_[rank], levels_);
      if (!grid_.is_wider_than(reach, rank)) return search_cells(rank, reach, ends);
    }
    for (Rank other = 0; other < rank; ++other) {
      if (ends(other)) return true;
    }
    return false;
  }

  template <class Ends>
  bool search_cells(Rank rank, const typename SpatialGrid<T>::Reach& reach, Ends ends) const {
    const auto search_cell = [&](Cell cell) {
      const std::uint32_t bucket = bucket_of(rank, cell);
      const Rank* const first = by_bucket_ + bucket_starts_[bucket];
      const Rank* const last = by_bucket_ + bucket_starts_[bucket + 1];
      const Rank* const stop =
          std::find_if(first, last, [&](Rank other) { return other >= rank || ends(other); });
      return stop != last && *stop < rank;
    };
    for (std::int32_t level = reach.levels.last; level >= reach.levels.first; --level) {
      const Window window = grid_.window(reach, level);
      for (std::int32_t y = window.y.first; y <= window.y.last; ++y) {
        for (std::int32_t x = window.x.first; x <= window.x.last; ++x) {
          if (search_cell({level, x, y})) return true;
        }
      }
    }
    return false;
  }

  void list_blockers() {
    std::int64_t used = list_starts_[0] = 0;
    for (Rank rank = 0; rank < count_; ++rank) {
      search(rank, [&](Rank blocker) {
        lists_[used++] = blocker;
        return used - list_starts_[rank] == kListSlots;
      });
      list_starts_[rank + 1] = used;
    }
  }

  // A full list may have been cut short, so the grid is searched again.
  bool is_suppressed(Rank rank) const {
    const auto survived = [&](Rank blocker) { return survives_[blocker]; };
    const std::span list(lists_ + list_starts_[rank], lists_ + list_starts_[rank + 1]);
    return std::any_of(list.begin(), list.end(), survived) ||
           (list.size() == kListSlots && search(rank, survived));
  }

  // Ranks up to the first one that a round changes are final, so later rounds skip them.
  void iterate() {
    std::fill_n(survives_, count_, true);
    for (Rank first = 0; first < count_; ++first) {
      for (Rank rank = first; rank < count_; ++rank) survives_next_[rank] = !is_suppressed(rank);
      first = static_cast<Rank>(
          std::mismatch(survives_ + first, survives_ + count_, survives_next_ + first).first -
          survives_);
      std::copy(survives_next_ + first, survives_next_ + count_, survives_ + first);
    }
  }

  void emit(const KeptRows& output) {
    if (rule_.max_per_class < count_) cap_classes();
    Rank* const listed = by_bucket_;
    std::int32_t size = 0;
    for (Rank rank = 0; rank < count_; ++rank) {
      const auto same_image = [&](std::int32_t place) {
        return groups_[listed[place]].image == groups_[rank].image;
      };
      if (survives_[rank] && !is_past(rule_.max_out, size, same_image)) listed[size++] = rank;
    }
    std::transform(listed, listed + size, output.rows, [&](Rank rank) { return rows_[rank]; });
    *output.count = size;
  }

  void cap_classes() {
    Rank* const kept = by_bucket_;
    std::int32_t size = 0;
    for (Rank rank = 0; rank < count_; ++rank) {
      if (survives_[rank]) kept[size++] = rank;
    }
    std::sort(kept, kept + size, [&](Rank a, Rank b) {
      return std::pair(groups_[a].label, a) < std::pair(groups_[b].label, b);
    });
    for (std::int32_t place = 0; place < size; ++place) {
      const auto same_group = [&](std::int32_t other) {
        return groups_[kept[other]] == groups_[kept[place]];
      };
      survives_[kept[place]] = !is_past(rule_.max_per_class, place, same_group);
    }
  }

  const TypedRule<T>& rule_;
  SpatialGrid<T> grid_;
  std::uint32_t buckets_;
  Rank count_ = 0;
  Interval levels_{kBeyondLevels, -kBeyondLevels};
  std::int32_t* rows_;  // By rank, as are the next two.
  Box<T>* boxes_;
  Group* groups_;
  std::int32_t* bucket_starts_;
  Rank* by_bucket_;
  std::int64_t* list_starts_;
  Rank* lists_;
  bool* survives_;
  bool* survives_next_;
};

}  // namespace

Method cpu_cluster() { return make_method<Cluster>(); }

}  // namespace nms
