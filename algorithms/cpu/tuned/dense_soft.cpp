// A pick lowers an upper bound on every other score, in one SIMD pass with no logarithm and no
// exponential. Only a box whose bound could make it the next pick has its score worked out. That
// adds up its decays in the order of the picks, so it gives the reference's bits.
#include "algorithms/cpu/tuned/dense_soft.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "algorithms/cpu/tuned/dispatch.hpp"
#include "algorithms/cpu/tuned/targets.hpp"
#include "algorithms/cpu/tuned/tuning.hpp"
#include "algorithms/policies/decay.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/dense_soft.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/gather-inl.hpp"
#include "algorithms/cpu/tuned/pair_test-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

template <class T>
class DenseSoft {
 public:
  DenseSoft(const RankedGroup<T>& group, const RuleContext<T>& context, Scratch scratch)
      : group_(group),
        context_(context),
        pair_(group.pair),
        lowest_(greater(context.least_score, std::nextafter(variant().score_floor, kInfinity))),
        underflow_(underflow_for(given_score(0))),
        end_pack_(whole_packs(group.size) / kPack),
        boxes_(scratch.take<Pack>(end_pack_)),
        picks_(scratch.take<Pack>(end_pack_)),
        bounds_(scratch.take<T>(end_pack_ * kPack)),  // Aligned, since it follows packs.
        sums_(scratch.take<Sum>(group.size)),
        is_stale_(scratch.take<std::uint16_t>(end_pack_)) {
    for (std::int32_t pack = 0; pack < end_pack_; ++pack) load(pack);
    std::fill_n(sums_, group.size, Sum());
  }

  bool run() {
    if (variant().score_floor == kInfinity) return true;  // No score is above it, even lowest_.
    for (T highest = given_score(0); highest >= lowest_;) {
      const std::int32_t rank = best_rank(highest);
      if (rank < 0) break;
      if (passes_find_too_little() || bounds_are_too_loose()) return false;
      group_.is_kept(rank) = true;
      context_.new_scores[group_.row(rank)] = bounds_[rank];
      if (pick_count_ + 1 == group_.cap) break;
      highest = pick(rank);
    }
    return true;
  }

 private:
  using Pack = BoxColumns<T, kPack>;
  using D = hn::CappedTag<T, kPack>;
  using Vector = hn::Vec<D>;

  // A box's decays by the first picks.
  struct Sum {
    double log_decay = 0;
    std::int32_t picks = 0;
  };

  static constexpr T kInfinity = std::numeric_limits<T>::infinity();
  static constexpr T kOut = -kInfinity;  // The bound of a box that is picked or under the floor.

  // Added to each factor, which is at most 1. The rounding of a factor, and of a score as the
  // reference works it out, adds up to less than 100 float32 epsilon.
  static constexpr T kMargin = 256 * Scalar<float>::kEpsilon;

  // Covers the rounding of a denormal score, and that of a denormal float64 factor times the best
  // score. An infinite score needs none, since its bound stays infinite.
  static T underflow_for(T best_score) {
    constexpr T kFewDenormals = 16 * Scalar<double>::kEpsilon;  // In smallest normal numbers.
    return Scalar<T>::kSmallestNormal *
           greater(lesser(best_score, Scalar<T>::kLargest) * kFewDenormals, T{1});
  }

  const TypedVariant<T>& variant() const { return context_.rule.variant; }
  T given_score(std::int32_t rank) const { return context_.input.scores[group_.row(rank)]; }
  std::int32_t ranks_left() const { return (end_pack_ - first_pack_) * kPack; }
  std::int64_t passes_left() const { return std::min(ranks_left(), group_.cap - pick_count_); }
  Box<T> box(std::int32_t rank) const { return boxes_[rank / kPack][rank % kPack]; }

  // A pile never ends the trial, since most of its reads find a decay. After the trial, the passes
  // go on only if they would beat a fresh start even with every box picked.
  bool passes_find_too_little() const {
    return reads_ > kTrialReadsPerBox * group_.size + kTrialReadsPerDecay * decays_ &&
           passes_left() * ranks_left() >
               kTreeReadsPerBox * group_.size + kTreeReadsPerDecay * decays_;
  }

  // Where scores lie closer together than the margin, most decays lead to a score being worked out.
  // Past half-way, it is still cheaper to finish.
  bool bounds_are_too_loose() const {
    return scores_worked_out_ > kTrialScoresPerBox * group_.size &&
           scores_worked_out_ * kTreeDecaysPerScore > decays_ && passes_left() > pick_count_;
  }

  HWY_INLINE void load(std::int32_t pack) {
    const std::int32_t first = pack * kPack;
    const std::int32_t count = std::min(group_.size - first, kPack);
    std::array<std::int32_t, kPack> rows;
    std::fill_n(bounds_ + first, kPack, kOut);
    for (std::int32_t lane = 0; lane < count; ++lane) {
      rows[lane] = group_.row(first + lane);
      bounds_[first + lane] = context_.input.scores[rows[lane]];
    }
    gather_pack(pair_, group_, rows.data(), count, boxes_[pack], 0);
    is_stale_[pack] = 0;
  }

  // At least exp(-8 x), since the first terms of a series are at most exp(x).
  static HWY_INLINE Vector gaussian_bound(Vector x) {
    constexpr D d;
    const Vector one = hn::Set(d, 1);
    Vector power = hn::MulAdd(x, hn::Set(d, T{1} / 6), hn::Set(d, T{1} / 2));
    power = hn::MulAdd(x, hn::MulAdd(x, power, one), one);
    for (int squarings = 0; squarings < 3; ++squarings) power = hn::Mul(power, power);
    return hn::Div(one, power);
  }

  // The ranks of a pack whose bounds reach that score.
  HWY_INLINE std::uint32_t reaching(std::int32_t pack, T score) const {
    return bits_where<T, kPack>([&](auto d, std::size_t lane) HWY_ATTR {
      return hn::Ge(hn::Load(d, bounds_ + pack * kPack + lane), hn::Set(d, score));
    });
  }

  // Notes the pick, and lowers the other bounds. Returns the highest.
  HWY_INLINE T pick(std::int32_t rank) {
    const Box<T> picked = box(rank);
    const T area = pair_.area(picked);
    // Later lanes are read but not used, so any boxes will do.
    if (pick_count_ % kPack == 0) picks_[pick_count_ / kPack] = boxes_[0];
    picks_[pick_count_ / kPack].set(pick_count_ % kPack, picked);
    picks_[pick_count_ / kPack].area[pick_count_ % kPack] = area;
    ++pick_count_;
    bounds_[rank] = kOut;
    while (first_pack_ < end_pack_ && reaching(first_pack_, lowest_) == 0) ++first_pack_;
    while (first_pack_ < end_pack_ && reaching(end_pack_ - 1, lowest_) == 0) --end_pack_;

    return decay_bounds(picked, area);
  }

  HWY_INLINE T decay_bounds(const Box<T> picked, T area) {
    constexpr D d;
    // These are copies that no store can alias.
    const PairTest<T> pair = pair_;
    const Pack* const boxes = boxes_;
    T* const bounds = bounds_;
    const bool is_linear = variant().policy == Policy::soft_linear;
    const Vector rate = hn::Set(d, T{0.125} / variant().rounded_sigma);
    const Vector lowest = hn::Set(d, lowest_);
    Vector highest = hn::Set(d, kOut);
    std::int64_t decays = 0;
    for (std::int32_t pack = first_pack_, end = end_pack_; pack < end; ++pack) {
      const auto decayed = bits_where<T, kPack>([&](D /*d*/, std::size_t lane) HWY_ATTR {
        T* const own = bounds + pack * kPack + lane;
        Vector bound = hn::Load(d, own);
        const Vector iou = ious(d, pair, picked, area, boxes[pack], lane);
        const auto hit = hn::And(hn::Gt(iou, hn::Set(d, pair.threshold)), hn::Ge(bound, lowest));
        if (!hn::AllFalse(d, hit)) {
          const Vector factor = is_linear ? hn::Sub(hn::Set(d, 1), iou)
                                          : gaussian_bound(hn::Mul(hn::Mul(iou, iou), rate));
          const Vector lower =
              hn::MulAdd(bound, hn::Add(factor, hn::Set(d, kMargin)), hn::Set(d, underflow_));
          bound = hn::IfThenElse(hit, lower, bound);
          hn::Store(bound, d, own);
        }
        highest = hn::Max(highest, bound);
        return hit;
      });
      is_stale_[pack] |= decayed;
      decays += std::popcount(decayed);
    }
    reads_ += ranks_left();
    decays_ += decays;
    return hn::GetLane(hn::MaxOfLanes(d, highest));
  }

  // Makes the box's bound its score, or kOut.
  HWY_INLINE T score_of(std::int32_t rank) {
    const std::uint32_t bit = 1U << rank % kPack;
    if ((is_stale_[rank / kPack] & bit) == 0) return bounds_[rank];
    is_stale_[rank / kPack] ^= bit;
    ++scores_worked_out_;
    const Box<T> own = box(rank);
    Sum sum = sums_[rank];
    for (std::int32_t first = sum.picks - sum.picks % kPack; first < pick_count_; first += kPack) {
      alignas(64) std::array<T, kPack> overlaps;
      std::uint32_t hits = bits_where<T, kPack>([&](D d, std::size_t lane) HWY_ATTR {
        const Vector iou = ious(d, pair_, own, pair_.area(own), picks_[first / kPack], lane);
        hn::Store(iou, d, &overlaps[lane]);
        return hn::Gt(iou, hn::Set(d, pair_.threshold));
      });
      hits &= kWholePack << std::max(sum.picks - first, 0);
      hits &= kWholePack >> std::max(first + kPack - pick_count_, 0);
      for (; hits != 0; hits &= hits - 1)
        sum.log_decay += soft_log_decay(variant(), overlaps[std::countr_zero(hits)]);
    }
    sums_[rank] = {sum.log_decay, pick_count_};
    const T score = decayed(variant(), given_score(rank), std::exp(-sum.log_decay));
    return bounds_[rank] = score >= lowest_ ? score : kOut;  // NaN is under the floor.
  }

  // The next pick, whose bound is then its score, or -1. `highest` is the highest bound.
  HWY_INLINE std::int32_t best_rank(T highest) {
    std::int32_t first = first_pack_;
    while (reaching(first, highest) == 0) ++first;
    std::int32_t best = first * kPack + std::countr_zero(reaching(first, highest));
    T best_score = score_of(best);
    // Earlier ranks have lower bounds. Later ones began no higher, and lose a tie.
    if (best_score == highest && best_score == given_score(best)) return best;

    for (std::int32_t pack = first_pack_; pack < end_pack_; ++pack) {
      std::uint32_t rivals = reaching(pack, greater(best_score, lowest_));
      for (; rivals != 0; rivals &= rivals - 1) {
        const std::int32_t rank = pack * kPack + std::countr_zero(rivals);
        const T score = score_of(rank);
        if (score < best_score || (score == best_score && !wins_tie(group_, context_, rank, best)))
          continue;
        best = rank;
        best_score = score;
      }
    }
    return best_score >= lowest_ ? best : -1;
  }

  const RankedGroup<T>& group_;
  const RuleContext<T>& context_;
  PairTest<T> pair_;
  T lowest_;                     // Only a score that reaches this is listed.
  T underflow_;                  // Added to each bound.
  std::int32_t first_pack_ = 0;  // The packs outside this range are out.
  std::int32_t end_pack_;
  std::int32_t pick_count_ = 0;
  std::int64_t reads_ = 0;
  std::int64_t decays_ = 0;
  std::int64_t scores_worked_out_ = 0;
  Pack* boxes_;  // By rank.
  Pack* picks_;  // In their order.
  T* bounds_;    // By rank, as are the sums.
  Sum* sums_;
  std::uint16_t* is_stale_;  // By pack, a bit for each bound that is not the score itself.
};

template <class T>
bool run_dense_soft(const RankedGroup<T>& group, const RuleContext<T>& context, Scratch scratch) {
  return DenseSoft<T>(group, context, scratch).run();
}

}  // namespace

NMS_INSTANTIATE(run_dense_soft, float, double);

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

NMS_EXPORT(run_dense_soft);

template <class T>
bool decay_densely(const RankedGroup<T>& group, const RuleContext<T>& context, Scratch scratch) {
  const TypedVariant<T>& variant = context.rule.variant;
  if (!variant.decays || variant.policy == Policy::matrix || !variant.is_box_iou ||
      group.pair.formula != Formula::quotient)
    return false;
  return NMS_DISPATCH(run_dense_soft, T)(group, context, scratch);
}

template bool decay_densely(const RankedGroup<float>&, const RuleContext<float>&, Scratch);
template bool decay_densely(const RankedGroup<double>&, const RuleContext<double>&, Scratch);

}  // namespace nms::cpu
#endif
