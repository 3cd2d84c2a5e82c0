// Soft-NMS, in rounds. A round picks every peak: a box whose score beats that of each neighbour not
// yet picked. Sequential Soft-NMS too would pick it before any of them. A peak then adds to its
// neighbours' decays. Those are sums in fixed point, so the order of the picks does not matter.
//
// A round needs no barrier between its picks and their decays. A score that is read meanwhile is
// at worst too high, which delays a pick. A box whose own score is falling has a neighbour that is
// picked in this round, and that counts as beating it.
//
// A chain would take a round for each link. So among the 32 entries of a warp, a box also counts as
// beating a neighbour that a better peak will decay enough. It is picked once that peak is.
#pragma once

#include "algorithms/cuda/tuned/likely_peaks.cuh"
#include "algorithms/policies/rescoring.cuh"

namespace nms::cuda::tuned {

template <class T, class Refinement>
class Soft : public Rescoring<T, Refinement> {
  using Base = Rescoring<T, Refinement>;
  using Base::graph_, Base::index_, Base::new_scores_;

  // Above 0, the bits of a box's current score, which order as the scores do. At 0, the box is
  // dropped. At -n, it was picked in round n.
  using Standing = std::conditional_t<sizeof(T) == sizeof(float), int, long long>;

 public:
  using Rule = typename Base::Rule;

  Soft(Arena& arena, const Shape& shape, const PairTest<T>& pair, T* new_scores = nullptr,
       Refinement refinement = {})
      : Base(arena, shape, pair, new_scores, refinement),
        standings_(arena.take<Standing>(shape.count)),
        given_scores_(arena.take<T>(shape.count)),
        decays_(arena.take<SoftDecay<T>>(shape.count)),
        contests_(arena.take<Contest>(shape.count)),
        last_rivals_(arena.take<int>(shape.count)),
        pile_picks_(arena.take<int>(2 * shape.count)),
        progress_(arena.take<Progress>(1)) {}

  __device__ __forceinline__ void run(const BoxInput<T>& input, const Rule& rule,
                                      const KeptRows& /*output*/) const {
    this->rank_and_index(input, rule);
    this->start_scores(input, rule, [&](int position, T score) {
      standings_[position] = standing_of(score);
      given_scores_[position] = score;
      decays_[position] = {};
      last_rivals_[position] = position;
    });
    if (global_thread() == 0) *progress_ = {};
    grid_barrier();

    // Odd and even rounds have a list each, since a fast block may be a round ahead.
    for (int round = 1, applied = 0, applied_in_other_list = 0;; ++round) {
      pick_peaks(rule, round);
      grid_barrier();
      const Progress progress = *progress_;
      const int listed = round % 2 == 0 ? progress.pile_picks[0] : progress.pile_picks[1];
      if (progress.last_pick < round) return;
      if (listed > applied) decay_piles(rule, round, {applied, listed});
      applied = applied_in_other_list;
      applied_in_other_list = listed;
    }
  }

 private:
  struct alignas(16) Progress {
    int last_pick;  // The round.
    int pile_picks[2];
  };

  // How an entry fared among those of its warp in this round.
  struct alignas(8) Contest {
    int lost_to = kNotInserted;  // A position.
    // For a winner, the lanes that must be picked first, and its own once its probe has passed.
    unsigned lanes = 0;
  };

  // In a probe's findings, above the count of neighbours.
  static constexpr int kNeedsOthers = 1 << 29;

  __device__ static unsigned lane_bit(int position) { return 1U << position % kWarp; }

  __device__ static Standing standing_of(T score) {
    return score > 0 ? copy_bits<Standing>(score) : 0;
  }

  __device__ int& pile_pick(int round, int number) const {
    return pile_picks_[2 * number + round % 2];
  }

  // A load from this multiprocessor's cache is as good as any: its value is from this round.
  __device__ Standing standing_at(int position) const { return standings_[position]; }

  __device__ int tie_order(const Rule& rule, const Entry<T>& entry) const {
    return rule.row_at(graph_.rows[entry.rank], graph_.count);
  }

  __device__ void decay(const Rule& rule, int position, T overlap) const {
    SoftDecay<T> added;
    added.add(rule.variant, overlap);
    const T given = given_scores_[position];
    const SoftDecay<T> before{atomicAdd(&decays_[position].units, added.units)};
    const T score = before.joined(added).applied_to(rule.variant, given);
    atomicMin(&standings_[position], standing_of(score));
  }

  __device__ void pick(int position, int rank, int round) const {
    new_scores_[graph_.rows[rank]] = copy_bits<T>(standing_at(position));
    standings_[position] = -round;
    progress_->last_pick = round;
  }

  __device__ void pick_peaks(const Rule& rule, int round) const {
    using Key = std::make_unsigned_t<Standing>;
    Standing* const query_standings = in_shared_memory<Standing[kBlockQueries<T>]>();
    const BlockQueue queue = likely_peaks(
        index_, graph_.list_memory,
        [&](const Entry<T>& entry) {
          contests_[entry.position] = {};
          return ~static_cast<Key>(greater(standing_at(entry.position), Standing{0}));
        },
        [&](const Entry<T>& winner, const Entry<T>& own) {
          const bool loses = graph_.surely_conflict(winner, own);
          if (loses) contests_[own.position].lost_to = winner.position;
          return loses;
        },
        [&](const Entry<T>& entry) { return tie_order(rule, entry); },
        [&](const Entry<T>& entry) {
          return standing_at(last_rivals_[entry.position]) <= standing_at(entry.position);
        });
    bool awaits_others = false;
    queue.for_each_batch(index_, [&](int batch, int position) {
      Standing& standing = query_standings[query_number<T>(batch)];
      if (position != kNotInserted) standing = standing_at(position);
      const int found = probe(rule, round, batch, query_standings);
      if (position == kNotInserted || is_blocked(found) || standing <= 0) return;
      if (found >= kNeedsOthers) {
        atomicOr(&contests_[position].lanes, lane_bit(position));
        awaits_others = true;
        return;
      }
      pick(position, own_query<T>(batch).rank, round);
      if (found > kPiledEntries) {
        pile_pick(round, atomicAdd(&progress_->pile_picks[round % 2], 1)) = position;
      } else if (found > 0) {
        queue.add(position);
      }
    });
    if (__syncthreads_or(awaits_others)) pick_along_chains(queue, round);
    queue.for_each_batch(index_,
                         [&](int batch, int /*position*/) { decay_neighbours(rule, batch); });
  }

  __device__ void pick_along_chains(const BlockQueue& queue, int round) const {
    for_each_index_by_warps(index_.size(), [&](int position, bool is_real) {
      const unsigned lanes = is_real ? contests_[position].lanes : 0;
      const unsigned needed = lanes ^ lane_bit(position);
      unsigned picked = ballot(standing_at(position) == -round);
      for (unsigned before = 0; picked != before;) {
        before = picked;
        picked |= ballot(has_bit(lanes, lane()) && (needed & ~picked) == 0);
      }
      if (!has_bit(lanes & picked, lane())) return;
      pick(position, index_.entry_at(position).rank, round);
      queue.add(position);
    });
  }

  // Whether the rival is in the query's warp, and has lost there to an entry whose pick would take
  // it below `own`. The query then needs that entry.
  __device__ bool will_fall_below(const Rule& rule, const Entry<T>& rival, int query,
                                  Standing own) const {
    if (rival.position / kWarp != query / kWarp) return false;
    const int winner = contests_[rival.position].lost_to;
    // A rival that lost to the query itself shows that a pick has just decayed the query.
    if (winner == kNotInserted || winner == query) return false;
    SoftDecay<T> decay = decays_[rival.position];
    decay.add(rule.variant, this->overlap_of(rule, index_.entry_at(winner), rival));
    const T score = decay.applied_to(rule.variant, given_scores_[rival.position]);
    if (standing_of(score) >= own) return false;
    atomicOr(&contests_[query].lanes, lane_bit(winner));
    return true;
  }

  // Looks for a neighbour that beats the query, and counts those that it may decay.
  __device__ int probe(const Rule& rule, int round, int batch,
                       const Standing* query_standings) const {
    constexpr int kCount = kEntriesPerChunk<T, Refinement>;
    const auto test = [&](Chunk chunk, int number, int& findings) {
      Entry<T> others[kCount];
      Standing standings[kCount];
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        others[k] = index_.entry_at(chunk.position(k));
        standings[k] = standing_at(chunk.position(k));
      }
      __syncwarp();  // As in test_chunk().
      if (!chunk.is_real) return;

      const Entry<T> query = block_queries<T>()[number];
      const Standing own = query_standings[number];
      unsigned rivals = 0;
      int live = 0;
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        const bool is_near = (others[k].rank != query.rank) & (others[k].group == query.group) &
                             rule.pair.may_conflict(others[k].box, query.box);
        if (is_near & ((standings[k] >= own) | (standings[k] == -round))) rivals |= 1U << k;
        live += is_near & (standings[k] > 0);
      }
      while (rivals != 0) {
        const int position = chunk.position(take_bit(rivals));
        const Entry<T> other = index_.entry_at(position);
        if (standing_at(position) == own && tie_order(rule, query) < tie_order(rule, other))
          continue;
        if (!(this->overlap_of(rule, other, query) > 0)) continue;
        if (!will_fall_below(rule, other, query.position, own)) {
          if (position / kWarp != query.position / kWarp) last_rivals_[query.position] = position;
          return void(atomicMin(&findings, kBlocked));
        }
        atomicOr(&findings, kNeedsOthers);
      }
      if (live > 0) atomicAdd(&findings, live);
    };
    return walk_batch<Walk::until_blocked, kCount>(index_, batch, false, test);
  }

  __device__ void decay_neighbours(const Rule& rule, int batch) const {
    walk_batch<Walk::once_each, 1>(
        index_, batch, false, [&](Chunk chunk, int number, int& /*findings*/) {
          const Entry<T> other = index_.entry_at(chunk.first);
          const Entry<T> picked = block_queries<T>()[number];
          const bool is_live = standing_at(chunk.first) > 0;
          if (!chunk.is_real || !is_live || other.rank == picked.rank ||
              !(other.group == picked.group))
            return;
          const T overlap = this->overlap_of(rule, picked, other);
          if (overlap > 0 && purpose_of(chunk.tag).covers(index_.cell_of(other.box)))
            decay(rule, chunk.first, overlap);
        });
  }

  // A pick in a pile has too many neighbours for one block, so every box tests it. Ends with a grid
  // barrier.
  __device__ void decay_piles(const Rule& rule, int round, Range picks) const {
    for_each_index(index_.size(), [&](int position) {
      if (standing_at(position) <= 0) return;
      const Entry<T> own = index_.entry_at(position);
      for (int number = picks.begin; number < picks.end; ++number) {
        const Entry<T> picked = index_.entry_at(pile_pick(round, number));
        const T overlap = picked.group == own.group ? this->overlap_of(rule, picked, own) : 0;
        if (overlap > 0) decay(rule, position, overlap);
      }
    });
    grid_barrier();
  }

  Standing* standings_;  // By position in the index, as are the next four.
  T* given_scores_;
  SoftDecay<T>* decays_;
  Contest* contests_;
  // The neighbour in another warp that ended the box's last probe, or the box itself. While that
  // one is still ahead, another probe would be in vain.
  int* last_rivals_;
  int* pile_picks_;  // Their positions.
  Progress* progress_;
};

}  // namespace nms::cuda::tuned
