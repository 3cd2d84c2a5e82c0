// Resolves the conflict graph. A rank is dropped when a blocker is kept, and kept when all its
// blockers are dropped.
//
// A warp takes a word of 32 ranks and polls the states of their blockers. Blockers within the word
// are resolved with ballots, and those in the word before are mostly read from shared memory. So a
// long chain seldom goes through global memory. There is no deadlock: all warps are resident and
// take their words in ascending order, so the best undecided rank always has a warp, and has no
// undecided blocker.
#pragma once

#include "algorithms/cuda/tuned/emit.cuh"
#include "algorithms/cuda/tuned/resolve_word.cuh"
#include "algorithms/cuda/tuned/search.cuh"

namespace nms::cuda::tuned {

// A block's warps take runs of consecutive words. Each warp shows the states of its first word to
// the next warp in shared memory. Both sides use atomics, since no barrier orders them.
class Relay {
 public:
  __device__ static void clear() { states()[thread_in_block()] = kUndecided; }

  __device__ static int first_word() {
    const int run = warp_in_block() / kRelayedWords * gridDim.x + blockIdx.x;
    return run * kRelayedWords + warp_in_block() % kRelayedWords;
  }

  __device__ explicit Relay(int word)
      : sends_(word < grid_warps()), receives_(sends_ && word % kRelayedWords != 0) {}

  __device__ bool receives() const { return receives_; }

  __device__ void send(State state) const {
    if (sends_) atomicExch(&states()[thread_in_block()], state);
  }

  // The masks of the word before.
  __device__ RankMasks receive() const {
    if (!receives_) return {};
    const auto state = static_cast<State>(atomicOr(&states()[thread_in_block() - kWarp], 0));
    return {ballot(state == kKept), ballot(state == kUndecided)};
  }

 private:
  struct Shared {
    int states[kThreads];
  };

  __device__ static int* states() { return in_shared_memory<Shared>().states; }

  bool sends_;
  bool receives_;
};

// The blockers that a warp is polling, up to kPolledPerLane for each lane. Entries from all 32
// lists are spread evenly over the lanes, so one long list takes no longer than many short ones. A
// decided blocker leaves the set, and an unread list entry takes its place.
class PollSet {
 public:
  // `first` is the word's first rank. `position` and `length` are those of this lane's list.
  // Blockers from `first_near` on are not polled, but noted in masks.
  __device__ PollSet(const ConflictGraph& graph, Lists lists, int first, int first_near,
                     int position, int length)
      : graph_(graph),
        lists_(lists),
        first_(first),
        first_near_(first_near),
        position_(position),
        end_(length) {
    for (unsigned& entry : entries_) entry = kVacant;
    near()[lane()] = {};
    __syncwarp();
  }

  struct PollResult {
    bool is_suppressed;
    bool waits;
  };

  // Loads every polled state, and reports on this lane's own rank. `undecided` has a bit for each
  // lane whose blockers still matter. With `awaits_news`, it loads until some state is decided.
  __device__ PollResult poll(unsigned undecided, bool awaits_news) {
    if (!has_bit(undecided, lane())) next_ = end_;
    bool has_entries = false;
#pragma unroll
    for (unsigned& entry : entries_) {
      if (!has_bit(undecided, entry % kWarp)) entry = kVacant;
      has_entries |= entry != kVacant;
    }
    awaits_news &= ballot(has_entries) != 0;
    if (ballot(next_ < end_) != 0) {
      fill_vacancies();
      awaits_news = false;
    }
    State states[kPolledPerLane];
    for (bool has_news = false;;) {
#pragma unroll
      for (int k = 0; k < kPolledPerLane; ++k)
        states[k] = entries_[k] != kVacant ? graph_.load_state(entries_[k] / kWarp) : kDropped;
#pragma unroll
      for (int k = 0; k < kPolledPerLane; ++k)
        has_news |= entries_[k] != kVacant && states[k] != kUndecided;
      if (!awaits_news || ballot(has_news) != 0) break;
    }
    unsigned suppressed = 0;
    unsigned waiting = 0;
#pragma unroll
    for (int k = 0; k < kPolledPerLane; ++k) {
      const unsigned owner = 1U << entries_[k] % kWarp;
      if (states[k] == kKept) suppressed |= owner;
      if (states[k] == kUndecided) waiting |= owner;
      if (states[k] != kUndecided) entries_[k] = kVacant;
    }
    return {has_bit(warp_reduce(suppressed, cg::bit_or<unsigned>()), lane()),
            has_bit(warp_reduce(waiting, cg::bit_or<unsigned>()), lane()) || next_ < end_};
  }

  struct alignas(8) NearBlockers {
    unsigned in_word_before;
    unsigned in_word;
  };

  // Of this lane, as far as its list has been read.
  __device__ NearBlockers near_blockers() const { return near()[lane()]; }

 private:
  static constexpr unsigned kVacant = ~0U;

  __device__ static NearBlockers* near() {
    return in_shared_memory<NearBlockers[kWarpsPerBlock][kWarp]>()[warp_in_block()];
  }

  __device__ void fill_vacancies() {
    const int unread = end_ - next_;
    const int before = warp_inclusive_scan(unread) - unread;
    const int total = warp_reduce(unread, cg::plus<int>());
    int vacancies = 0;
    int owners[kPolledPerLane];
    int blockers[kPolledPerLane];
#pragma unroll
    for (int k = 0; k < kPolledPerLane; ++k) {
      const unsigned vacant = ballot(entries_[k] == kVacant);
      const int item = vacancies + __popc(vacant & lower_lanes());
      vacancies += __popc(vacant);
      owners[k] = 0;
#pragma unroll
      for (int step = kWarp / 2; step > 0; step /= 2) {
        if (from_lane(before, owners[k] + step) <= item) owners[k] += step;
      }
      const int slot = item + from_lane(next_ - before, owners[k]);
      const bool takes = entries_[k] == kVacant && item < total;
      const int* const list = lists_.at(from_lane(position_, owners[k]));
      blockers[k] = takes ? list[slot] : kNoRank;
    }
    next_ += min(max(vacancies - before, 0), unread);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < kPolledPerLane; ++k) {
      if (blockers[k] >= first_near_) {
        NearBlockers& masks = near()[owners[k]];
        atomicOr(blockers[k] >= first_ ? &masks.in_word : &masks.in_word_before,
                 1U << static_cast<unsigned>(blockers[k]) % kWarp);
      } else if (blockers[k] != kNoRank) {
        entries_[k] = static_cast<unsigned>(blockers[k]) * kWarp + owners[k];
      }
    }
    __syncwarp();
  }

  const ConflictGraph& graph_;
  Lists lists_;
  int first_;
  int first_near_;
  int position_;
  int next_ = 0;
  int end_;
  unsigned entries_[kPolledPerLane];  // A blocker's rank x 32 + the lane that lists it.
};

// Polls until every rank of the word that is due is decided, or until some list is exhausted. A
// list is exhausted if it overflowed and all the blockers on it have been dropped. Its rank may
// have others, so the caller must search again.
__device__ inline RankMasks follow_lists(const ConflictGraph& graph, Lists lists, int first,
                                         bool is_due, unsigned& exhausted) {
  const int rank = min(first + lane(), graph.count - 1);
  const ListHead head = graph.heads[rank];
  State state = rank == first + lane() ? graph.load_state(rank) : kDropped;
  const auto is_open = [&] { return is_due && state == kUndecided; };
  // Most ranks have no blocker, or their best has none. Its state may not show that yet.
  if (is_open() && head.count == 0) graph.store_state(rank, state = kKept);
  if (is_open() && graph.heads[head.best].best == kNoLimit)
    graph.store_state(rank, state = kDropped);
  // An overflowed list must hold the best blocker, or a pile's ranks would search one after
  // another.
  const bool has_overflowed = is_open() && head.count > lists.slots;
  if (has_overflowed) lists.at(head.position)[0] = head.best;
  __syncwarp();

  const Relay relay(first / kWarp);
  PollSet poll_set(graph, lists, first, relay.receives() ? first - kWarp : first, head.position,
                   is_open() ? min(head.count, lists.slots) : 0);
  PollSet::PollResult polled{false, true};
  RankMasks before{};
  bool follows_relay = true;
  for (unsigned open = ballot(is_open());;) {
    const bool polls = ballot(polled.waits) != 0;
    if (polls) polled = poll_set.poll(open, !follows_relay);
    const auto [in_word_before, in_word] = poll_set.near_blockers();
    ChainAnswers answers;
    if (!polls) {
      // With nothing left to poll, only the word before can bring news.
      answers = {in_word, ballot(state != kDropped)};
      for (const unsigned known = before.undecided; before.undecided == known;)
        before = relay.receive();
    } else if (follows_relay = ballot(in_word_before != 0) != 0; follows_relay) {
      before = relay.receive();
      follows_relay = ballot((in_word_before & before.undecided) != 0) != 0;
    }

    const bool is_alive =
        state != kDropped && !polled.is_suppressed && (in_word_before & before.kept) == 0;
    const bool waits = polled.waits || (in_word_before & before.undecided) != 0;
    // A rank that is not due stays undecided, and the loop does not wait for it.
    const bool is_held = waits || has_overflowed || (!is_due && state == kUndecided);
    RankMasks masks{};
    if (!polls && ballot(is_alive && is_held) == 0) masks.kept = answers.kept_of(ballot(is_alive));
    if (masks.kept == 0) masks = resolve_word(in_word, is_alive, is_held);
    const bool is_new = is_open() && !has_bit(masks.undecided, lane());
    if (is_new) state = has_bit(masks.kept, lane()) ? kKept : kDropped;
    relay.send(state);
    if (is_new) graph.store_state(rank, state);
    open = ballot(is_open());
    exhausted = ballot(is_open() && has_overflowed && !waits && (in_word & masks.undecided) == 0);
    if (open == 0 || exhausted != 0) return masks;
  }
}

// Decides the ranks among their image's `depth` best, and writes the masks of kept and undecided
// ranks. Relay::clear() and a barrier must come first. Ends with a grid barrier.
template <class T, bool kPlain, class Refinement>
__device__ void resolve(const SearchGraph<T, kPlain, Refinement>& graph,
                        const CellIndex<T, kPlain>& index, int depth, int top_k,
                        const RankBits& bits) {
  for (int word = Relay::first_word(); word < graph.words();) {
    const int rank = word * kWarp + lane();
    const auto is_within = [&](int best) { return rank < graph.count && graph.within(rank, best); };
    const unsigned starts = image_starts_in(graph, word);
    const unsigned in_top_k = ballot(is_within(top_k));
    unsigned exhausted = 0;
    const RankMasks masks = follow_lists(graph, graph.lists_for(index.size()), word * kWarp,
                                         is_within(depth), exhausted);
    if (exhausted != 0) {
      // Other warps take a `best` of kNoLimit to mean that the rank is kept.
      if (has_bit(exhausted, lane())) graph.heads[rank] = {0, rank, graph.heads[rank].position};
      __syncwarp();
      const int batch = batch_for<T>(__popc(exhausted), 1);
      for (int skipped = 0; skipped < __popc(exhausted); skipped += batch) {
        search_and_drop<Search::relist>(graph, index, batch, true, [&](int i) {
          const int own = __fns(exhausted, 0, skipped + i + 1);
          return own >= 0 ? index.entry_at(graph.heads[word * kWarp + own].position)
                          : Entry<T>{.rank = kNoRank};
        });
      }
      continue;
    }
    if (lane() == 0) {
      bits.kept[word] = masks.kept & in_top_k;
      bits.image_starts[word] = starts;
      graph.undecided_bits[word] = masks.undecided & in_top_k;
    }
    word += grid_warps();
  }
  grid_barrier();
}

}  // namespace nms::cuda::tuned
