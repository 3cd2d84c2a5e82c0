// Resolves the conflict graph. A rank is dropped when a blocker is kept, and kept when all its
// blockers are dropped.
//
// sweeps.cuh has a quicker way for a small, sparse graph. Otherwise, or if that leaves any rank
// undecided, a warp takes a word of 32 ranks and polls the states of their blockers. Blockers
// within the word are resolved with ballots, and those in the word before are mostly read from
// shared memory. So a long chain seldom goes through global memory. There is no deadlock: all warps
// are resident and take their words in ascending order, so the best undecided rank always has a
// warp, and has no undecided blocker.
#pragma once

#include "algorithms/cuda/tuned/emit.cuh"
#include "algorithms/cuda/tuned/poll_set.cuh"
#include "algorithms/cuda/tuned/relay.cuh"
#include "algorithms/cuda/tuned/search.cuh"
#include "algorithms/cuda/tuned/sweeps.cuh"

namespace nms::cuda::tuned {

// Polls until every rank of the word that is due is decided, or until some list is exhausted. A
// list is exhausted if it overflowed and all the blockers on it have been dropped. Its rank may
// have others, so the caller must search again.
__device__ inline RankMasks follow_lists(const ConflictGraph& graph, Lists lists, int first,
                                         bool is_due, unsigned& exhausted) {
  const int rank = min(first + lane(), graph.count - 1);
  const int position = graph.positions[rank];
  State state = rank == first + lane() ? graph.load_state(rank) : kDropped;
  const auto is_open = [&] { return is_due && state == kUndecided; };
  const ListHead head = is_open() ? graph.heads[position] : ListHead{};
  // Most ranks have no blocker, or their best is kept.
  if (is_open() && head.count == 0) graph.store_state(rank, state = kKept);
  if (const State best = is_open() ? graph.load_state(head.best) : kDropped;
      best == kKept || (best == kUndecided && graph.has_no_blocker(head.best)))
    graph.store_state(rank, state = kDropped);
  // An overflowed list must hold the best blocker, or a pile's ranks would search one after
  // another.
  const bool has_overflowed = is_open() && head.count > lists.slots;
  if (has_overflowed) lists.at(position, 0) = head.best;
  __syncwarp();

  const Relay relay(first / kWarp);
  PollSet poll_set(graph, lists, first, relay.receives() ? first - kWarp : first, position,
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
                        const CellIndex<T, kPlain>& index, int depth, const TypedRule<T>& rule,
                        const RankBits& bits) {
  const bool is_swept = suits_sweeps(graph, index.pairs()) &&
                        sweep_lists(graph, graph.lists_for(index.size()), depth);
  for (int word = Relay::first_word(); word < graph.words();) {
    const int rank = word * kWarp + lane();
    const auto is_within = [&](int best) { return rank < graph.count && graph.within(rank, best); };
    const unsigned starts = rule.max_out < graph.count ? image_starts_in(graph, word) : 0;
    const unsigned in_top_k = ballot(is_within(rule.top_k));
    unsigned exhausted = 0;
    const RankMasks masks = is_swept ? Relay::own_masks()
                                     : follow_lists(graph, graph.lists_for(index.size()),
                                                    word * kWarp, is_within(depth), exhausted);
    if (exhausted != 0) {
      // Other warps take a `best` of kNoLimit to mean that the rank is kept.
      if (has_bit(exhausted, lane())) graph.heads[graph.positions[rank]] = {0, rank};
      __syncwarp();
      const int batch = batch_for<T>(__popc(exhausted), 1);
      for (int skipped = 0; skipped < __popc(exhausted); skipped += batch) {
        search_and_drop<Search::relist>(graph, index, batch, true, [&](int i) {
          const int own = __fns(exhausted, 0, skipped + i + 1);
          return own >= 0 ? index.entry_at(graph.positions[word * kWarp + own])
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
