// Fast NMS, and cuda-cluster. In a round, every box looks among the last round's survivors for one
// that outranks and overlaps it. Fast NMS is the first round; Cluster-NMS goes on until a round
// changes nothing, which gives greedy's answer. An index of the survivors stands for the matrix.
// Cost: a search and four barriers a round; a chain of N boxes takes about N rounds.
#include "algorithms/cuda/steps/choice.hpp"
#include "algorithms/cuda/tuned/search.cuh"
#include "algorithms/policies/measured.cuh"

namespace nms::cuda::tuned {
namespace {

template <class T, class Refinement = Unrefined>
class Rounds : public RankedIndex<T, false, Refinement> {
  using Base = RankedIndex<T, false, Refinement>;
  using Base::bits_, Base::graph_, Base::index_;

 public:
  using Rule = typename Base::Rule;

  Rounds(Arena& arena, const Shape& shape, const PairTest<T>& pair, Refinement refinement = {})
      : Base(arena, shape, pair, refinement), last_change_(arena.take<int>(1)) {}

  __device__ __forceinline__ void run(const BoxInput<T>& input, const Rule& rule,
                                      const KeptRows& output) const {
    this->rank_and_index(input, rule);
    // cuda-cluster takes no other measure.
    const bool repeats =
        std::is_same_v<Refinement, Unrefined> && rule.variant.policy == Policy::greedy;
    if (repeats) note_candidates();
    for (int round = 1;; ++round) {
      suppress(input, rule, round == 1);
      if (!repeats || !has_changed(input, rule, round)) break;
      for_each_index(graph_.count, [&](int rank) {
        if (has_bit(graph_.undecided_bits[rank / kWarp], rank % kWarp))
          graph_.store_state(rank, kUndecided);
      });
      this->fill_index(input, rule);
    }
    for_each_word([&](int word, int rank, State state) {
      const unsigned kept = ballot(state != kDropped && graph_.within(rank, rule.top_k));
      const unsigned starts = image_starts_in(graph_, word);
      if (lane() != 0) return;
      bits_.kept[word] = kept;
      bits_.image_starts[word] = starts;
    });
    grid_barrier();
    this->cap_and_emit(input, rule, output);
  }

 private:
  // A warp a word, and a lane a rank.
  template <class Visit>
  __device__ void for_each_word(Visit visit) const {
    for (int word = grid_warp(); word < graph_.words(); word += grid_warps()) {
      const int rank = word * kWarp + lane();
      visit(word, rank, rank < graph_.count ? graph_.load_state(rank) : kDropped);
    }
  }

  // An undecided rank is a survivor. At first, every candidate is.
  __device__ void note_candidates() const {
    if (global_thread() == 0) *last_change_ = 0;
    for_each_word([&](int word, int /*rank*/, State state) {
      const unsigned undecided = ballot(state == kUndecided);
      if (lane() == 0) bits_.kept[word] = graph_.undecided_bits[word] = undecided;
    });
    grid_barrier();
  }

  // While the index holds every candidate, its order keeps neighbours together.
  __device__ void suppress(const BoxInput<T>& input, const Rule& rule, bool are_all_indexed) const {
    search_each<Search::probe>(
        graph_, index_, are_all_indexed ? index_.size() : graph_.count, [&](int i) {
          if (are_all_indexed) return index_.entry_at(i);
          return graph_.load_state(i) == kUndecided ? this->entry_of(input, rule, i)
                                                    : Entry<T>{.rank = kNoRank};
        });
  }

  // Also plans the index of the new survivors, whose barriers spread the verdict.
  __device__ bool has_changed(const BoxInput<T>& input, const Rule& rule, int round) const {
    for_each_word([&](int word, int /*rank*/, State state) {
      const unsigned undecided = ballot(state == kUndecided);
      if (lane() != 0 || undecided == bits_.kept[word]) return;
      bits_.kept[word] = undecided;
      *last_change_ = round;
    });
    this->plan_index(input, rule, IsUndecided());
    return *last_change_ == round;
  }

  int* last_change_;
};

template <class T>
struct InRounds {
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.device = Arena::bytes_for<MeasuredRows<T>>(shape, rule) +
                      Arena::bytes_for<Rounds<T>>(shape, rule.pair)};
  }

  static void run(Call<T> call) {
    if (call.input.count == 0) return write_empty_answer(call.output, call.stream);
    drop_redundant_class_cap(call);
    if (call.rule.variant.is_box_iou) return launch_cooperative<Rounds<T>>(call);
    const Measured<T> measure = prepare_measure(call);
    launch_cooperative<Rounds<T, Measured<T>>>(call, measure);
  }
};

}  // namespace
}  // namespace nms::cuda::tuned

namespace nms {
Method cuda_fast() { return make_method<cuda::tuned::InRounds>(); }
Method cuda_cluster() { return cuda::unless_unprunable(cuda_fast()); }
}  // namespace nms
