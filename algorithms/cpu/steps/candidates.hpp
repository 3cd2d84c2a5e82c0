// Boxes stored by column, so that one kept box is tested against several in one instruction.
#pragma once

#include <cstdint>
#include <cstring>

#include "algorithms/arena.hpp"
#include "algorithms/pair_test.hpp"

namespace nms::cpu {

template <class T>
class Candidates {
 public:
  Candidates(Arena& arena, std::int32_t capacity)
      : x1_(arena.take<T>(capacity + kLanes)),
        y1_(arena.take<T>(capacity + kLanes)),
        x2_(arena.take<T>(capacity + kLanes)),
        y2_(arena.take<T>(capacity + kLanes)),
        struck_(arena.take<Flag>(capacity + kLanes)) {}

  void set(std::int32_t position, const Box<T>& box) {
    x1_[position] = box.x1;
    y1_[position] = box.y1;
    x2_[position] = box.x2;
    y2_[position] = box.y2;
    struck_[position] = 0;
  }

  // Follows the last box with empty ones, which strike() may read.
  void end_at(std::int32_t size) {
    for (std::int32_t lane = 0; lane < kLanes; ++lane) set(size + lane, {});
  }

  bool is_struck(std::int32_t position) const { return struck_[position] != 0; }

  // Marks the boxes from `begin` that conflict with `kept`, in whole vectors, so it passes `end`.
  // That is harmless: every box here is of the kept box's group.
  void strike(const PairTest<T> pair, const Box<T> kept, std::int32_t begin, std::int32_t end) {
    for (std::ptrdiff_t first = begin; first < end; first += kLanes) {
#pragma omp simd
      for (std::ptrdiff_t lane = 0; lane < kLanes; ++lane) {
        const std::ptrdiff_t i = first + lane;
        struck_[i] |= static_cast<Flag>(exceeds(pair, kept, i));
      }
    }
  }

 private:
  using Flag = typename Scalar<T>::Bits;  // As wide as a coordinate, to share its vector lanes.
  static constexpr std::int32_t kLanes = 4;

  bool exceeds(const PairTest<T>& pair, const Box<T>& kept, std::ptrdiff_t i) const {
    return pair.exceeded_by(kept, {x1_[i], y1_[i], x2_[i], y2_[i]});
  }

  T* x1_;
  T* y1_;
  T* x2_;
  T* y2_;
  Flag* struck_;
};

}  // namespace nms::cpu
