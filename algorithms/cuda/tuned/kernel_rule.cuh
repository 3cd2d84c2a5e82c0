// The rule as a kernel reads it. With kPlain, the kernel supports only the contract's own pair
// test, tie order and corners, and no device count. Code for the rest would cost it registers.
#pragma once

#include "algorithms/rule.hpp"

namespace nms::cuda::tuned {

template <class T>
bool is_plain(const BoxInput<T>& input, const TypedRule<T>& rule) {
  return rule.pair.is_plain() && !rule.ties.higher_row_first && !rule.repairs_corners &&
         input.device_count == nullptr;
}

template <class T, bool kPlain>
struct KernelRule : TypedRule<T> {
  __device__ int row_at(int place, int count) const {
    return kPlain ? place : this->ties.row_at(place, count);
  }
  __device__ Box<T> repaired(const Box<T>& box) const {
    return kPlain ? box : TypedRule<T>::repaired(box);
  }
  __device__ bool is_inert(const Box<T>& box) const {
    return this->pair.template as<kPlain>().is_inert(box);
  }
};

}  // namespace nms::cuda::tuned
