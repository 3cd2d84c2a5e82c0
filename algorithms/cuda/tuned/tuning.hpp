// Where cuda-tuned changes its approach, as measured on an H100. No value here changes an answer.
#pragma once

namespace nms::cuda::tuned {

// One block of this size runs on each multiprocessor.
inline constexpr int kThreads = 1024;

// A small input gets a block for every this many rows: more would only lengthen the barriers.
inline constexpr int kRowsPerBlock = 8;

// Up to this many rows a block, no index is built. At most 64.
inline constexpr int kFewRowsPerBlock = 48;

// Up to this many rows a block, keys are ranked by counting, without splitters. Below 128.
inline constexpr int kCountingRowsPerBlock = 120;

// The mean size of the sample sort's buckets. A power of two.
inline constexpr int kKeysPerSplitter = 16;

// A box lists this many blockers, plus its share of the spare slots, up to the most that a state
// can count. With more, it may have to search again. It polls a page of them at a time.
inline constexpr int kFewestListSlots = 32;
inline constexpr int kSpareListSlots = 1 << 20;
inline constexpr int kMostListSlots = 240;
inline constexpr int kListPage = 8;

// A warp with more searches than this splits them into turns, so that later turns find earlier
// ranks decided.
inline constexpr int kSearchesInOneTurn = 4;
inline constexpr int kSearchTurns = 2;

// An index is crowded when its buckets hold more pairs than this a box, plus the allowance.
inline constexpr float kCrowdedPairsPerBox = 64;
inline constexpr float kCrowdedPairAllowance = 1 << 20;

// Below this threshold the sides bound little, so an index above the size counts as crowded.
inline constexpr float kLowThreshold = 0.1F;
inline constexpr int kLowThresholdCrowd = 8192;

// In a crowd, this many of each image's best ranks are decided first; each wave takes more.
inline constexpr int kFirstWave = 256;
inline constexpr int kWaveGrowth = 8;

}  // namespace nms::cuda::tuned
