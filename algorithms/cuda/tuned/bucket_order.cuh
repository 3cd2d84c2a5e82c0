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
// the sectors one by one. Returns a mix of their numbers, which is never negative.
template <class Key>
__device__ int prefetch_around(const Key* keys, int count, int first) {
  constexpr int kKeysPerSector = 32 / sizeof(Key);
  constexpr int kReach = 128;
  int numbers = 0;
#pragma unroll
  for (int offset = -kReach; offset < kReach; offset += kWarp * kKeysPerSector) {
    const int place = first + kWarp / 2 + offset + lane() * kKeysPerSector;
    numbers |= keys[min(max(place, 0), count - 1)].number();
  }
  return numbers;
}

}  // namespace nms::cuda::tuned
