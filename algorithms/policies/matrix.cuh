// Matrix NMS: one walk finds each box's largest overlap with a higher rank, and a second its
// factor. The boxes of a cell have nearly the same neighbours, so a warp walks for several at once.
#pragma once

#include "algorithms/cuda/tuned/batch_walk.cuh"
#include "algorithms/policies/rescoring.cuh"

namespace nms::cuda::tuned {

template <class T, class Refinement>
class Matrix : public Rescoring<T, Refinement> {
  using Base = Rescoring<T, Refinement>;
  using Base::graph_, Base::index_, Base::new_scores_;

 public:
  using Rule = typename Base::Rule;

  Matrix(Arena& arena, const Shape& shape, const PairTest<T>& pair, T* new_scores = nullptr,
         Refinement refinement = {})
      : Base(arena, shape, pair, new_scores, refinement),
        scores_(arena.take<T>(shape.count)),
        largest_(arena.take<T>(shape.count)) {}

  // Rows that are out rank last in their image, so they decay no row that is in.
  __device__ __forceinline__ void run(const BoxInput<T>& input, const Rule& rule,
                                      const KeptRows& /*output*/) const {
    this->rank_and_index(input, rule);
    this->start_scores(input, rule, [&](int position, T score) {
      scores_[position] = score;
      largest_[position] = 0;
    });
    grid_barrier();
    for_each_box<Pass::largest_overlap>(
        rule, [&](int position, int /*rank*/, T largest) { largest_[position] = largest; });
    grid_barrier();
    for_each_box<Pass::least_key>(rule, [&](int position, int rank, T least) {
      new_scores_[graph_.rows[rank]] = matrix_score(rule.variant, scores_[position], least);
    });
  }

 private:
  enum class Pass { largest_overlap, least_key };

  // A ScoreKey, in the types that CUDA's atomics take.
  using Bits = std::conditional_t<sizeof(T) == sizeof(float), unsigned, unsigned long long>;

  struct Member {
    Box<T> box;
    T area;
    int rank;
    Bits result;  // It only rises: an overlap's bits, or the score_key of a key.
  };

  __device__ static Member* members() {
    return in_shared_memory<Member[kWarpsPerBlock][kBoxesPerWalk<T>]>()[warp_in_block()];
  }

  // Calls finish(position, rank, result) for each box that is not out.
  template <Pass kPass, class Finish>
  __device__ void for_each_box(const Rule& rule, Finish finish) const {
    const int share = min(ceil_div(index_.size(), grid_warps()), kBoxesPerWalk<T>);
    for (int first = grid_warp() * share; first < index_.size(); first += grid_warps() * share) {
      const int position = min(first + lane() % kBoxesPerWalk<T>, index_.size() - 1);
      const Entry<T> own = index_.entry_at(position);
      const bool is_wanted = lane() < share && position == first + lane();
      for (unsigned left = ballot(is_wanted && !isnan(scores_[position])); left != 0;) {
        const unsigned mates = set_query(rule, own, left);
        left ^= mates;
        Member& member = members()[__popc(mates & lower_lanes()) % kBoxesPerWalk<T>];
        const Bits none =
            kPass == Pass::largest_overlap ? 0 : score_key(matrix_key<T>(rule.variant, 0, 0));
        if (has_bit(mates, lane())) member = {own.box, rule.pair.area(own.box), own.rank, none};
        walk<kPass>(rule, __popc(mates));
        if (has_bit(mates, lane())) {
          const ScoreKey<T> result = member.result;
          finish(position, own.rank,
                 kPass == Pass::largest_overlap ? copy_bits<T>(result) : score_of_key<T>(result));
        }
        __syncwarp();
      }
    }
  }

  // Takes the first of these lanes and those in the same cell, and returns them. The warp's query
  // is the box around theirs, which intersects whatever one of them does. That is enough, since
  // Matrix NMS's pair threshold is always 0.
  __device__ unsigned set_query(const Rule& rule, const Entry<T>& own, unsigned lanes) const {
    const int source = __ffs(static_cast<int>(lanes)) - 1;
    Entry<T> query = shuffled(own, source);
    const Cell cell = index_.cell_of(own.box);
    const Cell first_cell = shuffled(cell, source);
    const unsigned mates =
        lanes & ballot(own.group == query.group && cell.level == first_cell.level &&
                       cell.x == first_cell.x && cell.y == first_cell.y);
    Box<T> around = has_bit(mates, lane()) ? own.box : query.box;
#pragma unroll
    for (int distance = 1; distance < kBoxesPerWalk<T>; distance *= 2) {
      const Box<T> other = shuffled(around, lane() ^ distance);
      around = {lesser(around.x1, other.x1), lesser(around.y1, other.y1),
                greater(around.x2, other.x2), greater(around.y2, other.y2)};
    }
    const bool overflows = from_lane<int>(rule.pair.is_inert(around), 0) != 0;
    if (!overflows) query.box = around;
    if (lane() == 0) own_query<T>(1) = query;
    return overflows ? 1U << source : mates;
  }

  // Whether the pair's overlap may be above `bar`. It spares nearly every division.
  __device__ static bool may_exceed(const Rule& rule, const Member& member, const Box<T>& box,
                                    T area, T bar) {
    const T width = rule.pair.side(greater(box.x1, member.box.x1), lesser(box.x2, member.box.x2));
    const T height = rule.pair.side(greater(box.y1, member.box.y1), lesser(box.y2, member.box.y2));
    if constexpr (kIsRefined<Refinement>) return (width > 0) & (height > 0);
    // A rounded quotient is above the bar only if the true one is, and fma() gives the true sign.
    const T intersection = rounded_product(width, height);
    return (width > 0) & !(fma(bar, (area + member.area) - intersection, -intersection) > 0);
  }

  template <Pass kPass>
  __device__ void note(const Rule& rule, Member& member, const Entry<T>& higher,
                       T its_largest) const {
    const T overlap = this->overlap_of(rule, higher, {member.box, higher.group, member.rank});
    if (!(overlap > 0)) return;
    atomicMax(&member.result,
              kPass == Pass::largest_overlap
                  ? copy_bits<Bits>(overlap)
                  : Bits{score_key(matrix_key<T>(rule.variant, overlap, its_largest))});
  }

  // Taking a maximum or a minimum, it may see an entry twice.
  template <Pass kPass>
  __device__ void walk(const Rule& rule, int count) const {
    constexpr int kCount = kIsRefined<Refinement> ? 1 : 2;
    const auto test = [&](Chunk chunk, int number, int& /*findings*/) {
      Entry<T> others[kCount];
      T their_largest[kCount];
      T areas[kCount];
      unsigned hits[kCount] = {};
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        others[k] = index_.entry_at(chunk.position(k));
        their_largest[k] = kPass == Pass::least_key ? largest_[chunk.position(k)] : 0;
      }
      __syncwarp();
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        areas[k] = rule.pair.area(others[k].box);
        if (!chunk.is_real || !(others[k].group == block_queries<T>()[number].group))
          others[k].rank = kNoLimit;
      }
#pragma unroll 2
      for (int i = 0; i < count; ++i) {
        const Member member = members()[i];
#pragma unroll
        for (int k = 0; k < kCount; ++k) {
          // Only an overlap above the higher box's own largest lowers a score.
          const T bar = kPass == Pass::least_key ? their_largest[k] : copy_bits<T>(member.result);
          if ((others[k].rank < member.rank) &
              may_exceed(rule, member, others[k].box, areas[k], bar))
            hits[k] |= 1U << i;
        }
      }
      __syncwarp();
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        while (hits[k] != 0)
          note<kPass>(rule, members()[take_bit(hits[k])], others[k], their_largest[k]);
      }
    };
    walk_batch<Walk::whole, kCount>(index_, 1, true, test);
  }

  T* scores_;  // By position in the index, as is largest_. NaN for a box that is out.
  T* largest_;
};

}  // namespace nms::cuda::tuned
