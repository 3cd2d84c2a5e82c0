// Where cpu-tuned changes its approach. No value here changes an answer.
#pragma once

#include <cstdint>

namespace nms::cpu {

// Threads.
inline constexpr int kMostThreads = 64;
inline constexpr std::int32_t kSmallestSharedCall = 8192;   // Rows. Fewer stay on one thread.
inline constexpr std::int32_t kSmallestSharedStep = 16384;  // Rows of one image, group or bucket.
inline constexpr std::int32_t kRowsPerTask = 512;           // Small groups are dealt out together.

// Sorting.
inline constexpr int kWidestDigit = 12;
inline constexpr int kSharedDigit = 10;              // Each thread has a tally for each value.
inline constexpr std::int32_t kLargestCounted = 48;  // A bucket this small is not split again.
inline constexpr std::int32_t kLongestCountedRun = 256;

// With max-out, an image's best ranks are tried first.
inline constexpr std::int32_t kFewestRanksTried = 64;
inline constexpr std::int32_t kRanksTriedGrowth = 4;

// Blocks.
inline constexpr std::int32_t kLargestUnscreenedGroup = 32;
inline constexpr std::int32_t kMostStrips = 64;
inline constexpr std::int32_t kBoxesPerStrip = 4;
inline constexpr std::int32_t kQueuedTests = 96;  // More would be spent on boxes already struck.

// Blocks give way to the tree when it is forecast to be cheaper. The costs are rough cycles.
inline constexpr std::int32_t kBlocksBeforeForecast = 4;
inline constexpr double kLookUpCost = 6;
inline constexpr double kOctetTestCost = 10;
inline constexpr double kTreeCostPerBox = 60;
inline constexpr double kTreeCostPerKept = 500;

// The tree.
inline constexpr std::int32_t kLargestUnorderedCell = 256;  // A fuller cell gets its own curve.
inline constexpr std::int32_t kLeavesPerTask = 64;
inline constexpr std::int32_t kRememberedLeaves = 256;  // With more in conflict, search again.
inline constexpr std::int32_t kPrefetchDistance = 32;

}  // namespace nms::cpu
