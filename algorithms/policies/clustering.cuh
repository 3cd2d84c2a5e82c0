// The kernel for merging, fusion and owners. policies/merge.hpp has the terms.
//
// 1. Greedy NMS finds the leaders, unless the rule chains.
// 2. A search gives each other row its parent, and the parents lead to its leader.
// 3. The rows are sorted by leader, and a warp adds up each cluster in the rule's order.
//
// Under wbf a row's cluster depends on the fused boxes so far, and so on every earlier row. There,
// steps 1 and 2 only give a guess. Each round then fuses the guessed clusters, and lets every row
// choose again among the boxes as they stood at its turn. The first wrong row sees only right
// boxes, so a round puts at least that row right, and a round without a change has the sequential
// answer.
#pragma once

#include "algorithms/cuda/tuned/indexed.cuh"
#include "algorithms/policies/claiming.cuh"

namespace nms::cuda::tuned {

// All are by row.
template <class T>
struct MergedRows {
  MergedRows() = default;
  MergedRows(Arena& arena, int count)
      : scores(arena.take<T>(count)), boxes(arena.take<Box<T>>(count)) {}

  T* scores = nullptr;  // NaN for all but the leaders.
  Box<T>* boxes = nullptr;
  const Box<T>* given_boxes = nullptr;  // The kernel's input may hold search boxes.
  std::int32_t* owners = nullptr;
};

template <class T, class Measuring>
class ClusterPath : public Indexed<T, false, Claiming<T, Measuring>> {
  using Base = Indexed<T, false, Claiming<T, Measuring>>;
  using Base::bits_, Base::graph_, Base::index_, Base::sort_;
  using Base::entry_of, Base::reindex;

 public:
  using Rule = typename Base::Rule;

  ClusterPath(Arena& arena, const Shape& shape, const PairTest<T>& pair, Measuring measure = {},
              MergedRows<T> merged = {})
      : Base(arena, shape, pair, Claiming<T, Measuring>{measure}),
        merged_(merged),
        claims_(arena.take<Claim>(shape.count)),
        leaders_(arena.take<int>(shape.count)),
        next_members_(arena.take<int>(shape.count)),
        ranks_by_row_(arena.take<int>(shape.count)),
        members_(arena.take<Place>(shape.count)),
        fused_so_far_(arena.take<Box<T>>(shape.count)),
        last_change_(arena.take<int>(1)) {}

  __device__ __forceinline__ void run(const BoxInput<T>& input, const Rule& rule,
                                      const KeptRows& output) const {
    this->rank_and_index(input, rule);
    if (rule.merging == Merging::sahi) order_ties_by_corners(input, rule);
    note_candidates(rule);
    // Outside a crowd, the list search comes next. It changes no state, and ends with a barrier.
    if (chains(rule) || this->is_crowded()) grid_barrier();
    // Outside a crowd, greedy NMS leaves its index whole. A new one of the leaders alone is quicker
    // to search, but costs three barriers.
    const bool keeps_index = chains(rule) || (this->decide_in_waves(input, rule, kNoLimit) &&
                                              graph_.count <= kMaxRowsWithoutReindexing);

    // Only wbf takes more than one round. One loop serves all, so each step is compiled once.
    for (int round = 0;; ++round) {
      const bool is_changed = claim(input, rule, round, keeps_index && round == 0);
      if (!is_changed || !rule.variant.merges) break;
      sort_members(rule);
      add_up_clusters(input, rule);
      if (rule.variant.policy != Policy::wbf) break;
    }

    if (!rule.reorders() || merged_.owners != nullptr) mark_leaders();
    if (!rule.reorders()) this->cap_and_emit(input, rule, output);
  }

 private:
  static constexpr int kNoLeader = -1;  // The rank takes no part.

  struct alignas(8) Place {
    int leader;
    int rank;
  };

  // Each rank counts its place within its run of equal scores. Leaves a new index.
  __device__ void order_ties_by_corners(const BoxInput<T>& input, const Rule& rule) const {
    const Ranks& ranks = graph_;
    int* const new_rows = next_members_;  // Both arrays are free until later.
    int* const new_states = leaders_;
    for_each_index(ranks.count, [&](int rank) {
      const int row = ranks.rows[rank];
      const State state = ranks.state_of(rank);
      const T score = input.scores[row];
      const Box<T> box = input.boxes[row];
      int place = rank;
      for (int step = -1; step <= 1 && rule.admits({}, score); step += 2) {
        for (int other = rank + step; other >= 0 && other < ranks.count; other += step) {
          const int other_row = ranks.rows[other];
          if (input.scores[other_row] != score || input.image_of(other_row) != input.image_of(row))
            break;
          // Invalid rows go last, so that they take no place within top-k.
          const int validity = (state == kDropped) - (ranks.state_of(other) == kDropped);
          const int order = validity != 0 ? validity : compare_corners(box, input.boxes[other_row]);
          if (order == step) place += step;
        }
      }
      new_rows[place] = row;
      new_states[place] = state;
    });
    grid_barrier();
    for_each_index(ranks.count, [&](int rank) {
      ranks.state_of(rank) = static_cast<State>(new_states[rank]);
      ranks.rows[rank] = new_rows[rank];
    });
    grid_barrier();
    reindex(input, rule, IsUndecided());
  }

  // At first, each rank that takes part leads a cluster of its own.
  __device__ void note_candidates(const Rule& rule) const {
    if (global_thread() == 0) *last_change_ = 0;
    for_each_index(graph_.count, [&](int rank) {
      const bool takes_part =
          graph_.load_state(rank) != kDropped && graph_.within(rank, rule.top_k);
      const int row = graph_.rows[rank];
      leaders_[rank] = takes_part ? rank : kNoLeader;
      claims_[rank] = {};
      ranks_by_row_[row] = rank;
      merged_.scores[row] = static_cast<T>(NAN);
    });
  }

  // Gives each rank its leader. Returns whether that changed anything, which round 0 always does.
  __device__ bool claim(const BoxInput<T>& input, const Rule& rule, int round,
                        bool keeps_index) const {
    auto searching = graph_;
    Claiming<T, Measuring>& claiming = searching.refinement;
    claiming.boxes = input.boxes;
    claiming.scores = input.scores;
    claiming.claims = claims_;
    BoxInput<T> indexed = input;
    if (round > 0) {
      claiming.next_members = next_members_;
      claiming.leaders = leaders_;
      indexed.boxes = fused_so_far_;
    }
    if (!keeps_index) {
      reindex(indexed, rule, [&](int rank, State state) {
        return state == (round == 0 ? kKept : kUndecided) && graph_.within(rank, rule.top_k);
      });
    }
    search_each<Search::probe>(searching, index_, graph_.count, [&](int rank) {
      if (leaders_[rank] == kNoLeader || graph_.load_state(rank) == kKept)
        return Entry<T>{.rank = kNoRank};
      const Entry<T> entry = entry_of(input, rule, rank);
      return rule.is_inert(entry.box) ? Entry<T>{.rank = kNoRank} : entry;
    });

    for_each_index(graph_.count, [&](int rank) {
      if (leaders_[rank] == kNoLeader) return;
      const int parent = claims_[rank].rank_or(rank);
      if (parent != leaders_[rank]) *last_change_ = round;
      leaders_[rank] = parent;
    });
    grid_barrier();
    if (chains(rule)) follow_parents();
    return *last_change_ == round;
  }

  // Pointer jumping. A thread reads what others have already shortened, so a long chain is cheap.
  __device__ void follow_parents() const {
    volatile int* const leaders = leaders_;
    for_each_index(graph_.count, [&](int rank) {
      for (int above = leaders[rank]; above != kNoLeader;) {
        const int next = leaders[above];
        if (next == above) return;
        leaders[rank] = above = next;
      }
    });
    grid_barrier();
  }

  // By leader, and then in the order in which a cluster adds them. Those without one come last.
  __device__ void sort_members(const Rule& rule) const {
    const auto key_of = [&](int row) {
      const int rank = ranks_by_row_[row];
      const auto leader = static_cast<unsigned>(leaders_[rank]);
      const int turn = adds_by_parent(rule) ? claims_[rank].rank_or(-1) + 1 : rank;
      return WideKey::of(std::uint64_t{leader} << 32 | static_cast<unsigned>(turn), row);
    };
    const auto place = [&](int position, WideKey key) {
      members_[position] = {static_cast<int>(key.order() >> 32), ranks_by_row_[key.number()]};
    };
    if (graph_.count <= kCountingKeysPerBlock * gridDim.x && !adds_by_parent(rule)) {
      sort_by_counting<NarrowKey>(
          graph_.count, [&](int rank) { return NarrowKey::of(leaders_[rank], rank); },
          [&](int position, NarrowKey key) {
            members_[position] = {static_cast<int>(key.order()), key.number()};
          });
    } else {
      sort_.template sort<WideKey>(graph_.count, key_of, place);
    }
    grid_barrier();
  }

  __device__ void add_up_clusters(BoxInput<T> input, const Rule& rule) const {
    input.boxes = merged_.given_boxes;
    const int count = graph_.count;
    // Neighbouring positions go to different warps, or one warp would get many small clusters.
    for (int base = grid_warp(); base < count; base += kWarp * grid_warps()) {
      const int position = base + lane() * grid_warps();
      const int leader = position < count ? members_[position].leader : kNoLeader;
      unsigned starts =
          ballot(leader != kNoLeader && (position == 0 || members_[position - 1].leader != leader));
      while (starts != 0) {
        const int source = take_bit(starts);
        add_up(input, rule, from_lane(position, source), from_lane(leader, source));
      }
    }
    grid_barrier();
  }

  // The lanes load 32 members at a time. Each then adds them in order up to its own, and so has the
  // cluster as it stood after that member. The next 32 go on from the last lane's cluster.
  __device__ void add_up(const BoxInput<T>& input, const Rule& rule, int start, int leader) const {
    const int count = graph_.count;
    const int leader_row = graph_.rows[members_[start].rank];
    Cluster<T> cluster(rule, Member<T>::at(rule, input, leader_row));
    for (int first = start, size = kWarp; size == kWarp; first += kWarp) {
      const int position = first + lane();
      const bool is_member = position < count && members_[position].leader == leader;
      size = __popc(ballot(is_member));
      if (size == 0) break;
      const int rank = is_member ? members_[position].rank : leader;
      const int row = graph_.rows[rank];
      const Member<T> own = Member<T>::at(rule, input, row);
      for (int source = first == start ? 1 : 0; source < size; ++source) {
        const Member<T> member = shuffled(own, source);
        if (source <= lane()) cluster.add(rule, member);
      }
      if (is_member && rule.variant.policy == Policy::wbf) {
        const bool has_next = position + 1 < count && members_[position + 1].leader == leader;
        next_members_[rank] = has_next ? members_[position + 1].rank : kNoLimit;
        fused_so_far_[row] = cluster.box(rule);
        merged_.scores[row] = static_cast<T>(NAN);  // It may have led a cluster in the last round.
        claims_[rank] = {};
        graph_.store_state(rank, kUndecided);
      }
      cluster = shuffled(cluster, kWarp - 1);
    }
    if (lane() != 0) return;
    merged_.boxes[leader_row] = cluster.box(rule);
    merged_.scores[leader_row] = cluster.score(rule);
  }

  // Writes the kept bits and the members' owners.
  __device__ void mark_leaders() const {
    for (int word = grid_warp(); word < graph_.words(); word += grid_warps()) {
      const int rank = word * kWarp + lane();
      const int leader = rank < graph_.count ? leaders_[rank] : kNoLeader;
      if (merged_.owners != nullptr && leader != kNoLeader && leader != rank)
        merged_.owners[graph_.rows[rank]] = graph_.rows[leader];
      const unsigned kept = ballot(leader == rank);
      const unsigned starts = image_starts_in(graph_, word);
      if (lane() != 0) continue;
      bits_.kept[word] = kept;
      bits_.image_starts[word] = starts;
    }
    grid_barrier();
  }

  MergedRows<T> merged_;
  Claim* claims_;  // By rank, as are the next two.
  int* leaders_;
  int* next_members_;
  int* ranks_by_row_;
  Place* members_;        // By position in the sort.
  Box<T>* fused_so_far_;  // By row.
  int* last_change_;      // The last round in which a leader changed.
};

}  // namespace nms::cuda::tuned
