// Where cuda-tuned changes its approach, as measured on an H100. No value here changes an answer.
#pragma once

namespace nms::cuda::tuned {

// One block of this size runs on each multiprocessor.
inline constexpr int kThreads = 1024;

// A small input gets a block for every this many rows: more would only lengthen the barriers.
inline constexpr int kRowsPerBlock = 8;

// Up to this many rows a block, all pairs are tested and no index is built. At most 64.
inline constexpr int kAllPairsRowsPerBlock = 40;

// Up to this many rows a block, keys are ranked by counting and not merged. At most 256.
inline constexpr int kCountingRowsPerBlock = 255;

// Sorted runs that one pass merges, and how many of them a thread searches at once.
inline constexpr int kMergeFanIn = 12;
inline constexpr int kMergeProbes = 6;

// Undecided higher-ranked conflicts that a box remembers. With more, it may have to search again.
inline constexpr int kBlockersListed = 16;

// A large input's ranks are searched in about this many turns of each warp, so that later turns
// find earlier ranks decided.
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
