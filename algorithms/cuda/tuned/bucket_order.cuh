// The sample sort's last step. The keys lie in ascending buckets, and each finds its own position.
#pragma once

#include "algorithms/cuda/tuned/threads.cuh"

namespace nms::cuda::tuned {

// A lane loads a pack of keys at once.
inline constexpr int kKeysPerPack = 16;

// A key's sorted position, from counting the smaller keys of its bucket. It reads whole packs,
// which is right because the buckets are in order and Key::last() fills the last pack.
template <class Key>
__device__ int position_in(const Key* keys, Range bucket, Key key) {
  struct alignas(16) Pack {
    Key keys[kKeysPerPack];
  };
  int position = bucket.begin & -kKeysPerPack;
#pragma unroll 1
  for (int first = position; first < bucket.end; first += kKeysPerPack) {
    const Pack pack = reinterpret_cast<const Pack&>(keys[first]);
    unsigned smaller = 0;
#pragma unroll
    for (int k = 0; k < kKeysPerPack; ++k) smaller |= (pack.keys[k] < key ? 1U : 0U) << k;
    position += __popc(smaller);
  }
  return position;
}

// The warp loads a key from each sector near its own 32, so that position_in() does not wait for
// the sectors one by one. Returns whether one has the number of Key::last(), which none does. The
// caller must use that result, or the compiler drops the loads.
template <class Key>
__device__ bool prefetch_around(const Key* keys, int count, int first) {
  constexpr int kKeysPerSector = 32 / sizeof(Key);
  constexpr int kReach = 128;
  bool has_last = false;
#pragma unroll
  for (int offset = -kReach; offset < kReach; offset += kWarp * kKeysPerSector) {
    const int place = first + kWarp / 2 + offset + lane() * kKeysPerSector;
    has_last |= keys[min(max(place, 0), count - 1)].number() == Key::last().number();
  }
  return has_last;
}

}  // namespace nms::cuda::tuned
