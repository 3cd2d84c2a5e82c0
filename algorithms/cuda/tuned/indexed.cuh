// The path for any number of rows: sort and index them together, thin out any crowds, list each
// remaining box's blockers from the index, resolve the lists and write the answer.
#pragma once

#include "algorithms/cuda/tuned/peaks.cuh"
#include "algorithms/cuda/tuned/ranked_index.cuh"
#include "algorithms/cuda/tuned/resolve.cuh"

namespace nms::cuda::tuned {

template <class T, bool kPlain, class Refinement = Unrefined>
class Indexed : public RankedIndex<T, kPlain, Refinement> {
  using Base = RankedIndex<T, kPlain, Refinement>;

 public:
  using Rule = typename Base::Rule;

  // An earlier kernel may have written the answer, and then set *is_answered.
  Indexed(Arena& arena, const Shape& shape, const PairTest<T>& pair, Refinement refinement = {},
          const int* is_answered = nullptr)
      : Base(arena, shape, pair, refinement), is_answered_(is_answered) {}

  __device__ __forceinline__ void run(const BoxInput<T>& input, const Rule& rule,
                                      const KeptRows& output) const {
    if (is_answered_ != nullptr && *is_answered_ != 0) return;
    this->rank_and_index(input, rule);
    // Where the capped path has given up, a short wave would hardly fill the answer.
    decide_in_waves(input, rule, is_answered_ != nullptr ? kNoLimit : rule.max_out);
    this->cap_and_emit(input, rule, output);
  }

 protected:
  using Base::bits_, Base::graph_, Base::index_;
  using Base::entry_of, Base::reindex;

  // index_.pairs() counts the pairs that share a cell's bucket, which estimates the search's work.
  __device__ bool is_crowded() const {
    return index_.pairs() > kCrowdedPairsPerBox * index_.size() + kCrowdedPairAllowance;
  }

  // Most inputs take one wave, of all ranks. Under max_out, a short first wave of each image's best
  // ranks may already fill the answer. thin_out() may shorten a wave too. Returns whether the first
  // index is still in place.
  __device__ __forceinline__ bool decide_in_waves(const BoxInput<T>& input, const Rule& rule,
                                                  int max_out) const {
    const int deepest = min(graph_.count, rule.top_k);
    const bool may_reach_cap =
        max_out < deepest / kRanksPerCappedRow && max_out <= rule.max_per_class;
    for (Wave wave{0, may_reach_cap ? max(kRanksPerCappedRow * max_out, 1) : deepest};;) {
      // Over half of the boxes: a second wave would save nothing.
      if (wave.depth < deepest && 2 * ranks_within(wave.depth) > graph_.count) wave.depth = deepest;
      const bool keeps_index = wave.done == 0 && !is_crowded();
      if (!keeps_index) wave.depth = thin_out(input, rule, wave);
      Relay::clear();
      search_each<Search::list>(graph_, index_, index_.size(), [&](int position) {
        Entry<T> entry = index_.entry_at(position);
        if (!graph_.within(entry.rank, wave.depth)) entry.rank = kNoRank;
        return entry;
      });
      resolve(graph_, index_, wave.depth, rule, bits_);
      if (wave.depth == deepest || (may_reach_cap && is_full(max_out))) return keeps_index;
      wave = {wave.depth, min(wave.depth * kWaveGrowth, deepest)};
    }
  }

 private:
  // A range of ranks within each image: from `done` up to `depth`.
  struct Wave {
    int done;
    int depth;
  };

  // About how many ranks are among their image's `depth` best; the same in every block.
  __device__ int ranks_within(int depth) const {
    if (graph_.images == nullptr) return depth;
    const int step = ceil_div(graph_.count, kThreads);
    const int rank = thread_in_block() * step;
    return step * __syncthreads_count(rank < graph_.count && graph_.within(rank, depth));
  }

  // Whether every undecided rank comes after `cap` kept ones of its image.
  __device__ bool is_full(int cap) const {
    bool has_room = false;
    for_each_word_under_cap(bits_, graph_.words(), cap, [&](int word, unsigned under) {
      has_room |= (graph_.undecided_bits[word] & under) != 0;
    });
    return !__syncthreads_or(has_room);
  }

  // The peak of a pile has too many neighbours for one block, but is likely to be among the first
  // ranks of all. Each block decides those for itself, and tests its share of the index against the
  // kept ones. Ends with a grid barrier.
  __device__ void keep_best_ranks(const BoxInput<T>& input, const Rule& rule, int depth) const {
    Entry<T>* const kept = block_queries<T>();
    bool is_kept = false;
    if (warp_in_block() == 0) {
      const int rank = min(lane(), graph_.count - 1);
      const Entry<T> own = entry_of(input, rule, rank);
      const bool takes_part = rank == lane() && graph_.load_state(rank) != kDropped &&
                              graph_.within(rank, depth) && !rule.is_inert(own.box);
      is_kept =
          wins_in_warp(own, takes_part ? rank : kNoKey<unsigned>,
                       [&](const Entry<T>& a, const Entry<T>& b) { return graph_.conflict(a, b); });
      const int place = __popc(ballot(is_kept) & lower_lanes());
      if (is_kept) kept[place] = own;
    }
    const int count = __syncthreads_count(is_kept);
    for_each_index(index_.size(), [&](int position) {
      const Entry<T> own = index_.entry_at(position);
      for (int i = 0; i < count && kept[i].rank <= own.rank; ++i) {
        const bool is_own = kept[i].rank == own.rank;
        if (is_own || (graph_.test.screen(kept[i].box, own.box).is_possible &&
                       kept[i].group == own.group && graph_.conflict(kept[i], own)))
          return graph_.store_state(own.rank, is_own ? kKept : kDropped);
      }
    });
    grid_barrier();
  }

  // Leaves an index of the wave that is no crowd, and returns the wave's depth. Rounds of peaks
  // thin out most crowds. They are slow where scores fall steadily from one box to the next. The
  // wave is then cut short, and the few boxes that it keeps will suppress many of the rest.
  __device__ int thin_out(const BoxInput<T>& input, const Rule& rule, Wave wave) const {
    enum class Step { index, best_ranks, peaks, shorten };
    // Only peaks make sure that every kept box in the index suppresses its neighbours.
    const auto first_round = [&] {
      const bool has_pile = index_.pairs() > kPiledPairsPerBox * index_.size();
      return wave.done == 0 && has_pile ? Step::best_ranks : Step::peaks;
    };
    // One loop serves all steps, so that the indexing is compiled once.
    for (Step step = wave.done > 0 || wave.depth < graph_.count ? Step::index : first_round();;) {
      const float pairs = index_.pairs();
      if (step == Step::best_ranks) keep_best_ranks(input, rule, wave.depth);
      if (step == Step::peaks) keep_peaks(graph_, index_);
      if (step == Step::shorten) {
        const float allowed = kWavePairsPerRow * graph_.count + kWavePairAllowance;
        const int width = wave.depth - wave.done;
        if (pairs <= allowed || width <= kShortestWave) return wave.depth;
        const auto shorter = static_cast<int>(width / max(sqrtf(pairs / allowed), 2.0F));
        wave.depth = wave.done + max(shorter, kShortestWave);
      }
      // An earlier wave's kept boxes have not suppressed the later ranks, so they come in again.
      reindex(input, rule, [&](int rank, State state) {
        return (state == kUndecided || (state == kKept && step == Step::index)) &&
               graph_.within(rank, wave.depth);
      });
      if (!is_crowded()) return wave.depth;
      const bool is_slow = step == Step::peaks && index_.pairs() > kSlowRound * pairs;
      step = step == Step::index                ? first_round()
             : step == Step::shorten || is_slow ? Step::shorten
                                                : Step::peaks;
    }
  }

  const int* is_answered_;
};

}  // namespace nms::cuda::tuned
