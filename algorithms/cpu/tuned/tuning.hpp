// The thresholds at which cpu-tuned switches strategy. They affect speed, never the answer.
#pragma once

#include <cstdint>

namespace nms::cpu {

// Threads.
inline constexpr int kMaxThreads = 64;
inline constexpr std::int32_t kSmallestSharedCall = 8192;   // Rows. Fewer stay on one thread.
inline constexpr std::int32_t kSmallestSharedStep = 16384;  // Rows of one image, group or bucket.
inline constexpr std::int32_t kRowsPerTask = 512;           // Small groups are batched into tasks.
inline constexpr std::int32_t kMaxOrderedJobs = 256;        // More jobs balance without sorting.
inline constexpr int kChunksPerThread = 32;

// Back-off on a busy machine (see Stalls in team.cpp). A stall is seconds lost waiting for threads.
inline constexpr double kShortestStall = 0.5e-3;  // Waking a thread takes less.
inline constexpr double kForgivenStall = 20e-3;   // Starting the threads takes less.
inline constexpr double kStallShare = 0.05;

// A call on one image skips the sort and the groups: see few_rows.hpp and scalar_picks.hpp.
inline constexpr std::int32_t kFewRows = 64;            // At most the bits of a word.
inline constexpr std::int32_t kFewRowsOfOneClass = 48;  // With more, blocks are as fast.
inline constexpr std::int32_t kMaxScalarRows = 6;

// Sorting.
inline constexpr int kFewerDigitBits = 2;  // A digit has log2(count) - 2 bits: 2-4 items a bucket.
inline constexpr int kWidestDigit = 12;
inline constexpr std::int32_t kLargestCachedSort = 16384;
inline constexpr int kUncachedDigit = 8;  // For larger sorts: few buckets, so they stay cached.
inline constexpr int kSharedDigit = 10;   // For parallel sorts, with one histogram per thread.
inline constexpr std::int32_t kLargestCounted = 48;  // A bucket this small is not split again.
inline constexpr std::int32_t kLongestCountedRun = 512;
inline constexpr std::int32_t kClassesReadPerRank = 2;  // To find that all rows have one class.

// With top-k or max-out, an image's best rows are tried first.
inline constexpr std::int32_t kRowsPerSample = 16;
inline constexpr std::int32_t kMaxSamples = 2048;
inline constexpr double kLargestSelectedShare = 0.6;
inline constexpr double kMinRanksTried = 64;
inline constexpr double kRanksTriedPerKept = 3;
inline constexpr double kRanksTriedGrowth = 4;

// Whether a group tries the grid. It uses one thread and reads in rank order, so the tree wins with
// many threads or outside the cache.
inline constexpr std::int32_t kLargestWithoutGrid = 512;
inline constexpr std::int32_t kLargestGrid = 600'000;  // Boxes x threads.
inline constexpr int kMaxThreadsOfGrid = 3;
inline constexpr std::int32_t kMaxGridRowsPerCap = 8;  // Under a lower cap, blocks end early.
inline constexpr double kLeastGridThreshold = 0.19;    // Below, windows are far larger than cores.

// The forecast of the grid's searches.
inline constexpr std::int32_t kRowsPerGridSample = 64;
inline constexpr int kGridOutliers = 3;  // So many of the sample may be far off, or vast.
inline constexpr int kFarOffSpans = 2;  // Far off is beyond the rest by this many times their span.
inline constexpr double kLargestShareRead = 0.2;  // Of the group's boxes, by the mean search.
inline constexpr double kMaxBoxesRead = 1000;

// The grid's shape.
inline constexpr std::int32_t kBoxesPerCell = 4;
inline constexpr double kWindowsPerBand = 2;  // In height.

// The grid gives up when its tests of a pack have cost about what the tree would have.
inline constexpr std::int64_t kGridTestsPerBox = 2;
inline constexpr std::int64_t kGridTestsPerDecided = 6;
inline constexpr std::int64_t kGridTestsPerKept = 12;

// Blocks.
inline constexpr std::int32_t kKeptPerLane = 16;  // With more kept boxes, strips beat brute force.
inline constexpr int kStripBits = 7;
inline constexpr int kFinerStrips = 32;  // In each strip, for segments.
// Tests per batch. Longer batches waste tests on boxes that are already suppressed.
inline constexpr std::int32_t kQueuedTests = 96;

// The cost model that decides when to switch from blocks to the tree. Costs are rough cycle counts.
inline constexpr std::int32_t kBlocksBeforeForecast = 4;
inline constexpr double kLookUpCost = 12;
inline constexpr double kOctetTestCost = 12;
inline constexpr double kTreeCostPerBox = 150;
inline constexpr double kTreeCostPerKept = 200;

// The tree.
inline constexpr std::int32_t kLargestUnorderedCell = 256;  // A fuller cell gets its own curve.
inline constexpr std::int32_t kLeavesPerTask = 64;
inline constexpr std::int32_t kRememberedLeaves = 256;  // A box with more is searched twice.
inline constexpr std::int32_t kPrefetchDistance = 32;

// A tree is built again in k-d order if its probing searches read too many leaves in vain.
inline constexpr std::int32_t kMinLeavesToProbe = 128;
inline constexpr std::int32_t kProbes = 32;
inline constexpr std::int32_t kIdleLeavesPerProbe = 16;
inline constexpr std::int32_t kMaxLeavesPerProbe = 64;

// Whether dense Soft-NMS gives up. A read is one box in one pass. The tree costs about so many
// reads for each box of the group and for each decay, and the passes get a trial before that
// counts.
inline constexpr std::int64_t kTreeReadsPerBox = 224;
inline constexpr std::int64_t kTreeReadsPerDecay = 48;
inline constexpr std::int64_t kTrialReadsPerBox = 4;
inline constexpr std::int64_t kTrialReadsPerDecay = 5;
// It also gives up if it works out more scores than both of these allow.
inline constexpr std::int64_t kTrialScoresPerBox = 4;
inline constexpr std::int64_t kTreeDecaysPerScore = 3;

// Up to this many fused boxes are all tested, without a look at their cells.
inline constexpr std::int32_t kFewFusedBoxes = 16;

}  // namespace nms::cpu
