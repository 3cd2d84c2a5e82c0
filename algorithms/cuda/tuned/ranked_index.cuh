// The steps that every path with an index shares: sorting and indexing the rows together, indexing
// some of them anew, and writing the answer.
#pragma once

#include "algorithms/cuda/tuned/cell_index.cuh"
#include "algorithms/cuda/tuned/class_cap.cuh"
#include "algorithms/cuda/tuned/conflict_graph.cuh"
#include "algorithms/cuda/tuned/sample_sort.cuh"

namespace nms::cuda::tuned {

// For RankedIndex::reindex.
struct IsUndecided {
  __device__ bool operator()(int /*rank*/, State state) const { return state == kUndecided; }
};

template <class T, bool kPlain, class Refinement = Unrefined>
class RankedIndex {
 public:
  using Rule = KernelRule<T, kPlain>;
  static constexpr bool kTakesImages = true;

  RankedIndex(Arena& arena, const Shape& shape, const PairTest<T>& pair, Refinement refinement = {})
      : graph_{{arena, shape}, ScreenedTest(pair.template as<kPlain>()), refinement},
        bits_(RankBits::take(arena, shape.count)),
        sort_(arena, shape.count),
        index_(arena, shape, pair),
        barrier_counter_(arena.take<unsigned>(1)) {}

  // The kernel calls this on its own copy, with the rows in use and its rule.
  __device__ void bind(int count, const Rule& rule) {
    graph_.count = count;
    index_.shrink_to(count);
    graph_.refinement.bind(rule);
  }

 protected:
  using Summary = typename CellIndex<T, kPlain>::Summary;
  using Place = typename CellIndex<T, kPlain>::Place;

  // The sort's hook. It builds the index of the undecided rows between the sort's own barriers, and
  // gives each rank its row and first state.
  template <class Key>
  struct Layout {
    const RankedIndex& path;
    const BoxInput<T>& input;
    const Rule& rule;
    Summary found{};

    template <class Meanwhile>
    __device__ void add(Meanwhile meanwhile) {
      for_each_index_after(
          input.count, [&](int number) { return Row<T>(input, rule, number); }, meanwhile,
          [&](int number, const Row<T>& row) {
            path.graph_.clear_list(number);  // So every position gets an empty one.
            path.index_.add(number, row.state == kUndecided, row.box, row.group, found);
          },
          warp_alongside());
    }
    __device__ void sum_slices() {
      path.graph_.clear_states();
      path.index_.sum_slices(found);
    }
    __device__ void join_slices() { path.index_.join_slices(); }

    __device__ Place load(int number) { return path.index_.place_of(number); }
    __device__ void on_placed(int rank, Key key, Place place) {
      const int position = path.index_.position_of(place);
      path.graph_.place(rule, rank, key);
      path.graph_.positions[rank] = position;
      if (position != kNotInserted) {
        path.index_.set_rank(position, rank);
      } else {
        path.graph_.state_of(rank) = Row<T>(input, rule, key.number()).state;
      }
    }

    // The boxes move in the order of the rows, so that their loads are coalesced.
    __device__ void finish() {
      for_each_index_alongside(input.count, [&](int number) {
        const Row<T> row(input, rule, number);
        const int position = path.index_.position_of(path.index_.place_of(number));
        if (position != kNotInserted) path.index_.set_box(position, row.box, row.group);
      });
    }
  };

  // A warp chooses this from a sample of the rows.
  __device__ Levelling levelling_for(const BoxInput<T>& input, const Rule& rule) const {
    const Row<T> row(input, rule, __umulhi(lane() * 0x9e3779b9U, input.count));
    const bool is_indexed = row.state == kUndecided;

    // Where most boxes are thin in one direction, as intervals are, the cells take their shape.
    Levelling levelling;
    const int own_skew = is_indexed ? index_.grid().skew_of(row.box) : 0;
    const unsigned wide = ballot(own_skew >= kLeastSkew);
    const unsigned tall = ballot(own_skew <= -kLeastSkew);
    const unsigned thin = __popc(wide) > __popc(tall) ? wide : tall;
    if (4 * __popc(thin) > 3 * __popc(ballot(is_indexed)))
      levelling.skew =
          warp_reduce(has_bit(thin, lane()) ? own_skew : 0, cg::plus<int>()) / __popc(thin);
    if (rule.pair.threshold >= kLowThreshold) return levelling;

    // At a low threshold every box searches the finest level, so one tiny box would make every
    // search cover a vast number of cells. Boxes far smaller than the large ones are therefore put
    // into one level.
    const int own = is_indexed ? index_.grid().cell_of(row.box, levelling).level : -kBeyondLevels;
    const int highest = warp_reduce(own, cg::greater<int>());
    const bool is_outlier = __popc(ballot(own == highest)) == 1 && own == highest;
    levelling.lowest =
        warp_reduce(is_outlier ? -kBeyondLevels : own, cg::greater<int>()) - kLowThresholdLevels;
    return levelling;
  }

  // Every kernel begins with this, so it has the first grid barrier.
  __device__ void rank_and_index(const BoxInput<T>& input, const Rule& rule) const {
    index_.clear();
    if (warp_in_block() == kWarpsPerBlock - 1) index_.set_levelling(levelling_for(input, rule));
    // Only the usual call is worth the code of a further sort.
    bool tries_packed = false;
    if constexpr (kPlain && sizeof(T) == sizeof(float)) {
      tries_packed = input.images != nullptr && input.count < PackedKey::kNumberMask;
      if (tries_packed && begin_packed_sort(input, rule))
        return finish_sort<PackedKey>(input, rule);
    }
    with_key_type(input, [&](auto key) {
      begin_sort<decltype(key)>(input, rule);
      // A packed sort that was given up has had the first barrier.
      tries_packed ? grid_barrier() : first_grid_barrier(barrier_counter_);
      finish_sort<decltype(key)>(input, rule);
    });
  }

  __device__ Entry<T> entry_of(const BoxInput<T>& input, const Rule& rule, int rank) const {
    const int row = graph_.rows[rank];
    return {rule.repaired(input.boxes[row]), input.group_of(row), rank};
  }

  // Counts the ranks for which is_wanted(rank, state) holds into cells. The plan gives the index's
  // size and density; fill_index() then moves the boxes.
  template <class IsWanted>
  __device__ void plan_index(const BoxInput<T>& input, const Rule& rule, IsWanted is_wanted) const {
    Summary found;
    for_each_index(graph_.count, [&](int rank) {
      const Entry<T> entry = is_wanted(rank, graph_.load_state(rank))
                                 ? entry_of(input, rule, rank)
                                 : Entry<T>{graph_.test.pair().empty_box(), {}, 0};
      graph_.clear_list(rank);  // So every position gets an empty one.
      index_.add(rank, !rule.is_inert(entry.box), entry.box, entry.group, found);
    });
    grid_barrier();
    index_.sum_slices(found);
    grid_barrier();
    index_.join_slices();
    __syncthreads();
  }

  __device__ void fill_index(const BoxInput<T>& input, const Rule& rule) const {
    for_each_index(graph_.count, [&](int rank) {
      const int position = index_.position_of(index_.place_of(rank));
      if (position == kNotInserted) return;
      const Entry<T> entry = entry_of(input, rule, rank);
      index_.set_box(position, entry.box, entry.group);
      index_.set_rank(position, rank);
      graph_.positions[rank] = position;
    });
    grid_barrier();
  }

  template <class IsWanted>
  __device__ void reindex(const BoxInput<T>& input, const Rule& rule, IsWanted is_wanted) const {
    plan_index(input, rule, is_wanted);
    fill_index(input, rule);
  }

  // From the kept bits and the image starts, a barrier after they were written.
  __device__ void cap_and_emit(const BoxInput<T>& input, const Rule& rule,
                               const KeptRows& output) const {
    const Range own = block_share_of(graph_.words());
    const bool caps_images = caps_each_image(input, rule);
    // The usual case has a short copy of its own, which spares it misses in the instruction cache.
    if (rule.max_per_class >= input.count && !caps_images)
      return emit(graph_, bits_, own, rule.max_out, false, output);
    if (rule.max_per_class < input.count) {
      cap_classes(
          input, graph_, bits_.kept, rule.max_per_class, graph_.list_memory,
          [&](int count, auto key_of, auto place) { sort_.sort<NarrowKey>(count, key_of, place); });
    }
    emit(graph_, bits_, own, rule.max_out, caps_images, output);
  }

  SearchGraph<T, kPlain, Refinement> graph_;
  RankBits bits_;
  SampleSort sort_;
  CellIndex<T, kPlain> index_;
  unsigned* barrier_counter_;

 private:
  template <class Key>
  __device__ void begin_sort(const BoxInput<T>& input, const Rule& rule) const {
    sort_.begin<Key>(input.count, [&](int row) { return rank_key<Key>(input, rule, row); });
  }

  template <class Key>
  __device__ void finish_sort(const BoxInput<T>& input, const Rule& rule) const {
    sort_.finish<Key>(
        input.count, [&](int row) { return rank_key<Key>(input, rule, row); },
        Layout<Key>{*this, input, rule});
    grid_barrier();
  }

  // The host cannot see the image ids, so this sort begins before they are known to fit in its
  // keys. Returns whether they all do. It has the first grid barrier.
  __device__ bool begin_packed_sort(const BoxInput<T>& input, const Rule& rule) const {
    unsigned id_bits = 0;
    for_each_index_after(
        input.count, [&](int row) { return input.images[row]; },
        [&] { begin_sort<PackedKey>(input, rule); }, [&](int /*row*/, int id) { id_bits |= id; },
        warp_alongside());
    int* const block_fits = graph_.list_memory;
    const bool fits = __syncthreads_and(id_bits >> kPackedImageBits == 0);
    if (thread_in_block() == 0) block_fits[blockIdx.x] = fits;
    first_grid_barrier(barrier_counter_);
    return __syncthreads_and(thread_in_block() >= gridDim.x || block_fits[thread_in_block()]);
  }
};

}  // namespace nms::cuda::tuned
