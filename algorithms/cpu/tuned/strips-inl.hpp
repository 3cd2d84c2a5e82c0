// Finds which of a block's 512 cores may touch another core, in four look-ups. Each axis is cut
// into strips, and a strip has two sets: the cores that begin in it or before, and those that end
// in it or after. Compiled for each target.
#if defined(NMS_CPU_STRIPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NMS_CPU_STRIPS_INL
#undef NMS_CPU_STRIPS_INL
#else
#define NMS_CPU_STRIPS_INL
#endif

#include <algorithm>

#include "algorithms/cpu/tuned/lanes-inl.hpp"
#include "algorithms/cpu/tuned/tuning.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {

// An octet is eight consecutive boxes: one byte of a set, and one vector of the pair test.
inline constexpr std::int32_t kOctets = 64;
inline constexpr std::int32_t kBlock = 8 * kOctets;

// Columns a power of two apart would compete for the same cache sets.
inline constexpr std::size_t kBlockColumn = kBlock + kPack;

// Where in the tables each core's first and last strips lie, in bytes.
using Spans = Columns<std::int32_t, kBlockColumn>;

template <class T>
class Strips {
 public:
  using Cores = Columns<T, kBlockColumn>;

  // Files the first `count` cores, whose hull is `bounds`, and leaves their spans in `spans`.
  void build(const Cores& cores, std::int32_t count, const Box<T>& bounds, Spans& spans) {
    const std::int32_t strips = std::clamp(count / kBoxesPerStrip, kPack, kMostStrips);
    last_ = static_cast<T>(strips - 1);
    x_ = {bounds.x1, steps_per_unit(last_ - 2, bounds.x2 - bounds.x1)};
    y_ = {bounds.y1, steps_per_unit(last_ - 2, bounds.y2 - bounds.y1)};
    locate(cores, count, spans);

    const std::int32_t bytes = strips * kOctets;
    for (Table* table : {&begun_x_, &begun_y_, &unended_x_, &unended_y_}) {
      std::fill_n(table->data(), bytes, 0);
    }
    for (std::int32_t octet = 0; 8 * octet < count; ++octet) {
#pragma GCC unroll 8
      for (std::size_t bit = 0; bit < 8; ++bit) {
        const std::size_t i = 8 * octet + bit;
        (begun_x_.data() + octet)[spans.x1[i]] |= 1U << bit;
        (begun_y_.data() + octet)[spans.y1[i]] |= 1U << bit;
        (unended_x_.data() + octet)[spans.x2[i]] |= 1U << bit;
        (unended_y_.data() + octet)[spans.y2[i]] |= 1U << bit;
      }
    }
    for (std::int32_t octet = 0; 8 * octet < count; octet += hn::MaxLanes(kBytes)) {
      accumulate(octet, bytes);
    }
  }

  void locate(const Cores& HWY_RESTRICT cores, std::int32_t count,
              Spans& HWY_RESTRICT spans) const {
    const Axis x = x_;
    const Axis y = y_;
    const T last = last_;
    for (std::int32_t first = 0; first < count; first += kPack) {
#pragma GCC unroll 1  // Unrolled, it would not be vectorised.
      for (std::size_t lane = 0; lane < kPack; ++lane) {
        const std::size_t i = first + lane;
        spans.set(i, x.offset_of(cores.x1[i], last), y.offset_of(cores.y1[i], last),
                  x.offset_of(cores.x2[i], last), y.offset_of(cores.y2[i], last));
      }
    }
  }

  // A bit for each octet in which a core of all the given sets shares strips with core `i`.
  template <class... Sets>
  HWY_INLINE std::uint64_t octets_near(const Spans& spans, std::size_t i,
                                       const Sets*... sets) const {
    return bits_where<std::uint8_t, kOctets>([&](auto d, std::size_t first) HWY_ATTR {
             auto near = hn::And(hn::And(hn::Load(d, &begun_x_[first] + spans.x2[i]),
                                         hn::Load(d, &begun_y_[first] + spans.y2[i])),
                                 hn::And(hn::Load(d, &unended_x_[first] + spans.x1[i]),
                                         hn::Load(d, &unended_y_[first] + spans.y1[i])));
             ((near = hn::And(near, hn::LoadU(d, sets + first))), ...);
             return hn::Eq(near, hn::Zero(d));
           }) ^
           ~std::uint64_t{0};
  }

 private:
  using Table = std::array<std::uint8_t, kMostStrips * kOctets>;
  static constexpr hn::CappedTag<std::uint8_t, kOctets> kBytes{};

  struct Axis {
    T origin;
    T strips_per_unit;

    // Each step keeps the order of positions, so cores that touch share a strip. The first and
    // the last strip take what lies outside the block.
    std::int32_t offset_of(T position, T last) const {
      const T strip = (position - origin) * strips_per_unit + 1;
      return static_cast<std::int32_t>(lesser(greater(strip, T{0}), last)) * kOctets;
    }
  };

  // Turns "in this strip" into "in it or before" and "in it or after".
  HWY_INLINE void accumulate(std::int32_t octet, std::int32_t bytes) {
    const auto add = [](auto& sum, std::uint8_t* set) HWY_ATTR {
      sum = hn::Or(sum, hn::Load(kBytes, set));
      hn::Store(sum, kBytes, set);
    };
    auto begun_x = hn::Zero(kBytes);
    auto begun_y = begun_x;
    auto unended_x = begun_x;
    auto unended_y = begun_x;
    for (std::int32_t up = octet, down = bytes - kOctets + octet; up < bytes;
         up += kOctets, down -= kOctets) {
      add(begun_x, &begun_x_[up]);
      add(begun_y, &begun_y_[up]);
      add(unended_x, &unended_x_[down]);
      add(unended_y, &unended_y_[down]);
    }
  }

  alignas(64) Table begun_x_, begun_y_, unended_x_, unended_y_;
  Axis x_;
  Axis y_;
  T last_;
};

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
