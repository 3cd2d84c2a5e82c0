// Reads the scores in the order in which they lie in memory, a SIMD vector at a time. It compares
// their bits as integers, so the 16-bit types need no conversion.
#include "algorithms/heads/cpu_scan.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "algorithms/cpu/tuned/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/heads/cpu_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nms::heads::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Finds the values of a contiguous run for which Decoder::may_pass holds.
template <HeadType kType>
class Screen {
 public:
  explicit Screen(const Decoder& decoder) : decoder_(decoder) {
    std::int64_t fails = kMinusInfinity - 1;
    for (std::int64_t passes = -std::int64_t{kMinusInfinity}; passes - fails > 1;) {
      const std::int64_t middle = std::midpoint(fails, passes);
      (decoder.may_pass(widened<kType>(ordered(static_cast<Bits>(middle)))) ? passes : fails) =
          middle;
    }
    highest_failing_ = static_cast<Bits>(fails);
  }

  // Calls visit(index, value) for each, in order.
  template <class Visit>
  HWY_INLINE void for_each_in(const Stored<kType>* run, std::int32_t count, Visit visit) const {
    const hn::ScalableTag<Bits> d;
    const auto lanes = static_cast<std::int32_t>(hn::Lanes(d));
    if (count < lanes) {
      for (std::int32_t i = 0; i < count; ++i) {
        if (const float value = widened<kType>(run[i]); decoder_.may_pass(value)) visit(i, value);
      }
      return;
    }
    const auto ordered_at = [&](std::int32_t first) HWY_ATTR {
      const auto bits = hn::LoadU(d, reinterpret_cast<const Bits*>(run + first));
      return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(d, kMagnitude)));
    };
    // Only NaNs are below minus infinity.
    const auto hits_among = [&](auto least, auto greatest) HWY_ATTR {
      return hn::Or(hn::Lt(least, hn::Set(d, kMinusInfinity)),
                    hn::Gt(greatest, hn::Set(d, highest_failing_)));
    };
    const auto are_four_idle = [&](std::int32_t first) HWY_ATTR {
      const auto a = ordered_at(first);
      const auto b = ordered_at(first + lanes);
      const auto c = ordered_at(first + 2 * lanes);
      const auto e = ordered_at(first + 3 * lanes);
      return hn::AllFalse(d, hits_among(hn::Min(hn::Min(a, b), hn::Min(c, e)),
                                        hn::Max(hn::Max(a, b), hn::Max(c, e))));
    };
    for (std::int32_t done = 0; done < count; done += lanes) {
      while (done + 4 * lanes <= count && are_four_idle(done)) done += 4 * lanes;
      if (done == count) return;
      const std::int32_t first = std::min(done, count - lanes);  // The last vector overlaps.
      const auto values = ordered_at(first);
      const auto hits = hits_among(values, values);
      std::uint64_t mask = 0;
      hn::StoreMaskBits(d, hits, reinterpret_cast<std::uint8_t*>(&mask));
      for (mask >>= done - first; mask != 0; mask &= mask - 1) {
        const std::int32_t i = done + std::countr_zero(mask);
        visit(i, widened<kType>(run[i]));
      }
    }
  }

 private:
  using Bits = std::make_signed_t<Stored<kType>>;

  static constexpr Bits kMagnitude = std::numeric_limits<Bits>::max();

  // As signed integers, these are in the order of the floats. It is its own inverse.
  static constexpr Bits ordered(Bits bits) { return bits < 0 ? bits ^ kMagnitude : bits; }

  static constexpr Bits kMinusInfinity =
      ordered(static_cast<Bits>(kType == HeadType::f32   ? 0xFF800000U
                                : kType == HeadType::f16 ? 0xFC00U
                                                         : 0xFF80U));

  const Decoder& decoder_;
  Bits highest_failing_;
};

// Calls take(anchor, label, score) for every score that may pass.
template <HeadType kType, class Take>
void for_each_likely_score(const Decoder& decoder, std::int32_t image, Take take) {
  const Head& head = decoder.head;
  const Screen<kType> screen(decoder);
  const auto* const scores = static_cast<const Stored<kType>*>(head.scores.data);
  if (scans_class_by_class(head)) {
    for (std::int32_t label = 0; label < head.classes; ++label) {
      screen.for_each_in(
          scores + head.scores.index_of(image, 0, label), head.anchors,
          [&](std::int32_t anchor, float raw) { take(anchor, label, decoder.activated(raw)); });
    }
    return;
  }
  for (std::int32_t anchor = 0; anchor < head.anchors; ++anchor) {
    const Stored<kType>* const run = scores + head.scores.index_of(image, anchor);
    const auto raw_at = [&](std::int32_t label) {
      return widened<kType>(run[label * head.scores.channel_stride]);
    };
    float objectness = 1;
    if (head.has_objectness) {
      if (!decoder.may_pass(decoder.load(head.objectness, image, anchor))) continue;
      objectness = decoder.objectness(image, anchor);
      if (!decoder.passes(objectness)) continue;
    }
    const auto take_raw = [&](std::int32_t label, float raw) {
      take(anchor, label, decoder.activated(raw) * objectness);
    };
    // A factor from 0 to 1 cannot lift a class score over a filter that is above 0.
    const bool can_screen = !head.has_objectness || (objectness <= 1 && decoder.least_score > 0);
    if (can_screen && head.scores.channel_stride == 1) {
      screen.for_each_in(run, head.classes, take_raw);
    } else {
      for (std::int32_t label = 0; label < head.classes; ++label) take_raw(label, raw_at(label));
    }
  }
}

template <HeadType kType>
std::int32_t scan_as(const HeadCall& call, std::int32_t image, Key* keys, Key* votes) {
  const Decoder& decoder = call.decoder;
  std::int32_t count = 0;
  const auto list = [&](const Candidate& one) {
    if (decoder.admits(image, one, call.filter)) keys[count++] = decoder.key_of(one);
  };
  if (!decoder.multi_label) std::fill_n(votes, decoder.head.anchors, kNoKey);
  for_each_likely_score<kType>(decoder, image,
                               [&](std::int32_t anchor, std::int32_t label, float score) {
                                 if (decoder.multi_label) return list({anchor, label, score});
                                 votes[anchor] = std::min(votes[anchor], vote_for(label, score));
                               });
  for (std::int32_t anchor = 0; !decoder.multi_label && anchor < decoder.head.anchors; ++anchor) {
    if (const Key vote = votes[anchor]; vote != kNoKey)
      list({anchor, static_cast<std::int32_t>(vote), score_in(vote)});
  }
  return count;
}

}  // namespace

std::int32_t scan_image(const HeadCall& call, std::int32_t image, Key* keys, Key* votes) {
  const HeadType type = call.decoder.head.type;
  if (type == HeadType::f32) return scan_as<HeadType::f32>(call, image, keys, votes);
  if (type == HeadType::f16) return scan_as<HeadType::f16>(call, image, keys, votes);
  return scan_as<HeadType::bf16>(call, image, keys, votes);
}

}  // namespace nms::heads::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::heads {

HWY_EXPORT(scan_image);

std::int32_t scan_on_cpu(const HeadCall& call, std::int32_t image, Key* keys, Key* votes) {
  return HWY_DYNAMIC_DISPATCH(scan_image)(call, image, keys, votes);
}

}  // namespace nms::heads
#endif
