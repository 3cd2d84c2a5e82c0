// The cap on each image's kept rows, over 32 consecutive ranks as bits.
#pragma once

#include "algorithms/box.hpp"

namespace nms::cuda::tuned {

NMS_HOST_DEVICE inline int count_bits(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

// The ranks whose image has fewer than `cap` kept ranks before them. `starts` masks each image's
// first rank. `in_image` counts the kept ranks of the image so far, and is brought up to date.
NMS_HOST_DEVICE inline unsigned ranks_under_cap(unsigned kept, unsigned starts, int cap,
                                                int& in_image) {
  unsigned under = 0;
  for (unsigned rest = ~0U;; starts &= starts - 1, in_image = 0) {
    const unsigned image = rest & (starts - 1) & ~starts;
    unsigned own = kept & image;
    const int room = cap - in_image;
    in_image += count_bits(own);
    if (in_image < cap) {
      under |= image;
    } else if (room > 0) {
      for (int passed = 1; passed < room; ++passed) own &= own - 1;
      under |= image & (own ^ (own - 1));
    }
    if (starts == 0) return under;
    rest &= ~image;
  }
}

}  // namespace nms::cuda::tuned
