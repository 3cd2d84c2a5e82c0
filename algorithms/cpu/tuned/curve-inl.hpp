// Sorts boxes by size class and then along a Hilbert curve, so that each tree leaf gets similar,
// nearby boxes. The order affects only speed. Compiled once per SIMD target.
#if defined(NMS_CPU_CURVE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NMS_CPU_CURVE_INL
#undef NMS_CPU_CURVE_INL
#else
#define NMS_CPU_CURVE_INL
#endif

#include <cmath>

#include "algorithms/cpu/tuned/lanes-inl.hpp"
#include "algorithms/cpu/tuned/sort.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {

template <class T>
class Curve {
 public:
  // `centres` is the bounding box of the centres of `count` boxes.
  Curve(PairTest<T> pair, const Box<T>& centres, std::int32_t count) : centres_(centres) {
    const T width = centres.x2 - centres.x1;
    const T height = centres.y2 - centres.y1;
    cells_per_unit_ = steps_per_unit(kLastCell, greater(width, height));
    // Boxes whose cores are smaller than a leaf barely widen it, so they all share size class 0.
    const T leaves = static_cast<T>(count) / kPack;
    const T leaf_side =
        greater(std::sqrt(width) * std::sqrt(height / leaves), (width + height) / leaves);
    const T sides_per_leaf = leaf_side / SpatialGrid<T>(pair).core_of({-1, -1, 1, 1}).x2;
    per_first_class_area_ = 1 / (sides_per_leaf * sides_per_leaf);
    // A size class spans a few times the largest area ratio that a conflicting pair can have.
    const T octaves = 4 * std::clamp<T>(1 / std::abs(pair.threshold) - 1, T{1} / 128, 1);
    class_shift_ = Scalar<T>::kMantissaBits + exponent_of(octaves);
  }

  static T middle(T low, T high) { return low * T{0.5} + high * T{0.5}; }

  HWY_INLINE std::uint32_t key_of(T x1, T y1, T x2, T y2) const {
    const T longer = greater(x2 - x1, y2 - y1);
    const T size = greater((x2 - x1) * (y2 - y1), longer * longer / 4);  // Thin boxes reach far.
    // The bit pattern of a positive float approximates its logarithm.
    const Bits above_first =
        copy_bits<Bits>(greater(size * per_first_class_area_, T{1})) - copy_bits<Bits>(T{1});
    const auto size_class = static_cast<std::uint32_t>(
        lesser<Bits>((above_first + (Bits{1} << class_shift_) / 2) >> class_shift_, kLastClass));
    return size_class << (2 * kBits) |
           distance_along(cell(middle(x1, x2) - centres_.x1), cell(middle(y1, y2) - centres_.y1));
  }

 private:
  using Bits = typename Scalar<T>::Bits;
  static constexpr int kBits = 12;
  static constexpr Bits kLastClass = (1 << (32 - 2 * kBits)) - 1;
  static constexpr T kLastCell = (1 << kBits) - 1;

  HWY_INLINE std::uint32_t cell(T offset) const {
    return static_cast<std::int32_t>(lesser(offset * cells_per_unit_, kLastCell));
  }

  // Hilbert index. Each bit, from the top, picks a quadrant; x and y then move to its frame.
  static HWY_INLINE std::uint32_t distance_along(std::uint32_t x, std::uint32_t y) {
    std::uint32_t distance = 0;
#pragma GCC unroll 16
    for (int bit = kBits - 1; bit >= 0; --bit) {
      const std::uint32_t right = -(x >> bit & 1);
      const std::uint32_t upper = -(y >> bit & 1);
      distance = 4 * distance + ((right & 3) ^ (upper & 1));
      const std::uint32_t change = (x ^ y ^ right) & ~upper;
      x ^= change;
      y ^= change;
    }
    return distance;
  }

  Box<T> centres_;
  T cells_per_unit_;
  T per_first_class_area_;
  int class_shift_;
};

template <class T>
HWY_NOINLINE void set_curve_keys(Team team, PairTest<T> pair, const Box<T>* boxes,
                                 std::span<Keyed32> order) {
  const auto count = static_cast<std::int32_t>(order.size());
  std::array<Box<T>, kMaxThreads> bounding_boxes;
  team.for_each_part(count, [&](int index, Range part) HWY_ATTR {
    Box<T> centres = kNowhere<T>;
    for (const Keyed32& item : order.subspan(part.begin, part.size())) {
      const Box<T>& box = boxes[item.value];
      const T x = Curve<T>::middle(box.x1, box.x2);
      const T y = Curve<T>::middle(box.y1, box.y2);
      centres = bounding_box(centres, {x, y, x, y});
    }
    bounding_boxes[index] = centres;
  });
  for (int index = 1; index < team.size(); ++index)
    bounding_boxes[0] = bounding_box(bounding_boxes[0], bounding_boxes[index]);

  team.for_each_part(count, [&](int /*index*/, Range part) HWY_ATTR {
    constexpr std::int32_t kBatch = 4 * kPack;
    const Curve<T> curve(pair, bounding_boxes[0], count);
    Columns<T, kBatch> batch;
    std::array<std::uint32_t, kBatch> keys;
    for (std::int32_t first = part.begin; first < part.end; first += kBatch) {
      const std::int32_t size = std::min(kBatch, part.end - first);
      for (std::int32_t i = 0; i < size; ++i) batch.set(i, boxes[order[first + i].value]);
      for (std::int32_t i = 0; i < size; ++i) {
        keys[i] = curve.key_of(batch.x1[i], batch.y1[i], batch.x2[i], batch.y2[i]);
      }
      for (std::int32_t i = 0; i < size; ++i) order[first + i].key = keys[i];
    }
  });
}

// Sorts `order`, whose values are indices into `boxes`.
template <class T>
void sort_along_curve(Team team, PairTest<T> pair, const Box<T>* boxes, std::span<Keyed32> order,
                      Scratch scratch) {
  const auto count = static_cast<std::int32_t>(order.size());
  set_curve_keys(team.for_rows(count), pair, boxes, order);
  sort(team, order, scratch);

  // One outlier can squeeze all other boxes into one cell, so crowded cells are sorted again.
  if (order.front().key == order.back().key) return;
  constexpr std::int32_t kStride = kLargestUnorderedCell / 2;  // Any fuller cell spans a stride.
  for (std::int32_t i = 0, done = 0; i + kStride < count; i += kStride) {
    if (order[i].key != order[i + kStride].key) continue;
    while (i > done && order[i - 1].key == order[i].key) --i;
    done = end_of_run(order.data(), i, count);
    sort_along_curve(team, pair, boxes, order.subspan(i, done - i), scratch);
    i = done - kStride;
  }
}

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
