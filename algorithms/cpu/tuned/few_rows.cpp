// The rows are ranked by counting. Each kept box is then tested against the lower ranks of its
// class, which are the bits of one word.
#include "algorithms/cpu/tuned/few_rows.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "algorithms/cpu/tuned/dispatch.hpp"
#include "algorithms/cpu/tuned/targets.hpp"
#include "algorithms/cpu/tuned/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/few_rows.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/pair_test-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

static_assert(kFewRows <= std::numeric_limits<std::uint64_t>::digits);

// Writes the admitted rows by rank, and returns their number. A row's rank is the number of better
// scores, and of equal ones before it.
template <class T>
HWY_INLINE std::int32_t rank_by_counting(const BoxInput<T>& input, const TypedRule<T>& rule,
                                         std::span<std::int32_t> ranked) {
  using Key = std::make_signed_t<ScoreKey<T>>;  // Older instruction sets compare only these.
  constexpr hn::CappedTag<Key, kPack> d;
  alignas(64) std::array<Key, kFewRows + kPack> keys;
  alignas(64) std::array<Key, kFewRows> ranks;
  std::array<std::int32_t, kFewRows> rows;
  std::int32_t count = 0;
  for (std::int32_t place = 0; place < input.count; ++place) {
    const std::int32_t row = rows[count] = rule.ties.row_at(place, input.count);
    keys[count] = score_key(input.scores[row]) ^ std::numeric_limits<Key>::min();
    if (rule.admits(input.boxes[row], input.scores[row])) ++count;
  }
  hn::StoreU(hn::Zero(d), d, &keys[count]);
  for (std::int32_t first = 0; first < count; first += hn::MaxLanes(d)) {
    const auto own = hn::Load(d, &keys[first]);
    auto places_after = hn::Iota(d, first);
    auto better = hn::Zero(d);
    for (std::int32_t other = 0; other < count; ++other) {
      // A mask is -1 where it holds. No admitted score has the largest key, so this cannot wrap.
      const auto bar = hn::Sub(own, hn::VecFromMask(d, hn::Gt(places_after, hn::Zero(d))));
      better = hn::Sub(better, hn::VecFromMask(d, hn::Lt(hn::Set(d, keys[other]), bar)));
      places_after = hn::Sub(places_after, hn::Set(d, 1));
    }
    hn::Store(better, d, &ranks[first]);
  }
  for (std::int32_t i = 0; i < count; ++i) ranked[ranks[i]] = rows[i];
  return count;
}

template <class T>
void suppress_few(const Call<T>& call) {
  const BoxInput<T>& input = call.input;
  const PairTest<T, true> pair = call.rule.pair.template as<true>();
  std::array<std::int32_t, kFewRows> rows;
  const std::int32_t count = std::min(rank_by_counting(input, call.rule, rows), call.rule.top_k);

  // gather_pack() is slower on a part of one pack.
  std::array<Box<T>, kFewRows + kPack> boxes;
  alignas(64) std::array<std::int32_t, kFewRows + kPack> classes;
  for (std::int32_t rank = 0; rank < count; ++rank) {
    boxes[rank] = input.boxes[rows[rank]];
    classes[rank] = input.class_of(rows[rank]);
  }
  for (std::int32_t i = 0; i < kPack; ++i) {
    boxes[count + i] = pair.empty_box();
    classes[count + i] = 0;
  }
  BoxColumns<T, kFewRows> columns;
  for (std::int32_t i = 0; i < count; i += kPack) fill_pack(pair, &boxes[i], columns, i);

  const ScreenedTest<T, true> test(pair);
  std::uint64_t suppressed = 0;
  std::int32_t kept = 0;
  for (std::int32_t rank = 0; rank < count && kept < call.rule.max_out; ++rank) {
    if ((suppressed >> rank & 1) != 0) continue;
    call.output.rows[kept++] = rows[rank];
    for (std::int32_t first = (rank + 1) / kPack * kPack; first < count; first += kPack) {
      const std::uint64_t same_class =
          bits_where<std::int32_t, kPack>([&](auto d, std::size_t lane) HWY_ATTR {
            return hn::Eq(hn::Load(d, &classes[first + lane]), hn::Set(d, classes[rank]));
          });
      if ((same_class << first) >> rank <= 1) continue;
      suppressed |=
          (same_class & conflicts<kPack>(test, boxes[rank], columns.area[rank], columns, first))
          << first;
    }
  }
  *call.output.count = kept;
}

}  // namespace

NMS_INSTANTIATE(suppress_few, float, double);

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

NMS_EXPORT(suppress_few);

template <class T>
bool suppress_few_rows(const Call<T>& call) {
  const TypedRule<T>& rule = call.rule;
  const std::int32_t most = call.input.classes != nullptr ? kFewRows : kFewRowsOfOneClass;
  if (call.input.count > most || call.input.images != nullptr || !rule.variant.is_plain_greedy() ||
      !rule.pair.is_plain() || !rule.pair.needs_intersection() || rule.repairs_corners ||
      rule.max_per_class < call.input.count)
    return false;
  NMS_DISPATCH(suppress_few, T)(call);
  return true;
}

template bool suppress_few_rows(const Call<float>&);
template bool suppress_few_rows(const Call<double>&);

}  // namespace nms::cpu
#endif
