// Where cuda-tuned changes its approach, as measured on an H100. No value here changes an answer.
#pragma once

namespace nms::cuda::tuned {

// One block of this size runs on each multiprocessor.
inline constexpr int kThreads = 1024;
inline constexpr int kMaxBlocks = 256;

// Up to this many rows, one cluster compares all pairs. They must fit in its shared memory. It has
// a block for every so many rows, up to this many or what the GPU can launch.
inline constexpr int kAllPairsRows = 512;
inline constexpr int kRowsPerClusterBlock = 32;
inline constexpr int kMaxClusterBlocks = 8;

// A small input gets a block for every this many rows: more would only lengthen the barriers.
inline constexpr int kRowsPerBlock = 32;

// A pair of masks costs far more than a barrier.
inline constexpr int kMasksPerBlock = 2;

// No index is built while every tile of ranks has a block, up to this many tiles.
inline constexpr int kTileRanks = 64;
inline constexpr int kMaxTiles = 128;

// The capped path is tried if the tiles have this many ranks for each row of the answer. It takes
// up to so many stages.
inline constexpr int kTileRanksPerCappedRow = 16;
inline constexpr int kMaxCappedStages = 3;

// A tile is taken to be in a pile if over kPiledThreads threads have a box that is near over
// kPiledNeighbours of its own.
inline constexpr int kPiledThreads = 256;
inline constexpr int kPiledNeighbours = 8;

// Up to this many keys a block are sorted by counting, without splitters. Below 128.
inline constexpr int kCountingKeysPerBlock = 120;

// With up to this many splitters, each block sums all the sample sort's buckets itself, which saves
// a grid barrier.
inline constexpr int kFewSplitters = 4 * kThreads - 2;

// The mean size of those buckets. Within the bounds, it is chosen to give kFewSplitters.
inline constexpr int kKeysPerSplitter = 16;
inline constexpr int kMinKeysPerSplitter = 12;
inline constexpr int kMaxKeysPerSplitter = 40;

// The sample takes this many neighbouring keys at a time, which one load brings in. A power of two.
inline constexpr int kSampledTogether = 4;

// A 64-bit sort key has this many bits for the image id, 32 for the score and the rest for the row.
inline constexpr int kPackedImageBits = 12;

// The lists share kMinListSlots slots for each row and kSpareListSlots more, or kMaxListSlots for
// each row if that is less. A box with more blockers than its list holds may have to search again.
inline constexpr int kMinListSlots = 32;
inline constexpr int kSpareListSlots = 1 << 22;
inline constexpr int kMaxListSlots = 512;

// Sweeps are tried on an index with up to this many pairs for each thread.
inline constexpr float kSweptPairsPerThread = 2;

// A block gives up after this many sweeps.
inline constexpr int kMaxSweeps = 32;

// A lane holds kSweptPerLane blockers at once. A list with over kMaxSweptPerLane for each lane is
// not swept.
inline constexpr int kSweptPerLane = 4;
inline constexpr int kMaxSweptPerLane = 16;

// Nor is a chain: over kChainLanes of a warp have their best blocker within kChainGap ranks.
inline constexpr int kChainLanes = 24;
inline constexpr int kChainGap = 2;

// Polls of one cache line queue up. So up to this many rows, the states lie 2^kSpreadStateShift
// bytes apart. With more, the steps that read all states would lose more than that gains.
inline constexpr int kMaxRowsWithSpreadStates = 70000;
inline constexpr int kSpreadStateShift = 5;

// A lane polls this many blockers at a time.
inline constexpr int kPolledPerLane = 4;

// A block resolves runs of this many consecutive words.
inline constexpr int kRelayedWords = 8;

// With up to this many queries for each warp, the block shares their work. With more, each warp
// works alone, and takes its queries in at least this many batches.
inline constexpr int kMaxSharedSearches = 16;
inline constexpr int kBatchesPerWarp = 4;

// A warp searches for up to this many boxes at once, as shared memory allows.
template <class T>
inline constexpr int kLargestBatch = sizeof(T) == sizeof(float) ? 16 : 8;

// A lane loads as many boxes at once as this allows. More would not fit in its registers.
inline constexpr int kChunkBytes = 48;

// An early-exit search checks for a blocker after this many entries of each run, and then after
// ever more. No search takes more than kLongestRun at once.
inline constexpr unsigned kFirstPiece = 32;
inline constexpr unsigned kPieceGrowth = 4;
inline constexpr unsigned kLongestRun = 1 << 21;

// Cells are 2^kColumnShift times as high as wide, since a row of cells is one run however many it
// has. To make hash collisions rare, a small input gets kBucketsPerBox buckets for each box, up to
// kSpareBuckets in all.
inline constexpr int kColumnShift = 1;
inline constexpr int kBucketsPerBox = 8;
inline constexpr int kSpareBuckets = 1 << 18;

// The cells take the boxes' shape if most are over 2^kLeastSkew times as wide as high, or as
// narrow.
inline constexpr int kLeastSkew = 2;

// An index is crowded when its buckets hold more pairs than this a box, plus the allowance.
inline constexpr float kCrowdedPairsPerBox = 4;
inline constexpr float kCrowdedPairAllowance = 1 << 18;

// With more pairs than this a box, it is likely to hold a pile.
inline constexpr float kPiledPairsPerBox = 512;

// A round of peaks is slow if it leaves more than this share of the pairs.
inline constexpr float kSlowRound = 0.6F;

// A wave is then shortened until its pairs cost about what another wave would.
inline constexpr float kWavePairsPerRow = 4;
inline constexpr float kWavePairAllowance = 1 << 20;
inline constexpr int kShortestWave = 256;

// Below kLowThreshold, the IoU says little about the ratio of two boxes' sizes, so a search covers
// many levels. The levels then begin kLowThresholdLevels below the typical large box.
inline constexpr float kLowThreshold = 0.25F;
inline constexpr int kLowThresholdLevels = 4;

// Under Soft-NMS, the whole grid applies a pick that has more live neighbours than this.
inline constexpr int kPiledEntries = 4096;

// Under Matrix NMS, a warp walks for up to this many boxes of a cell at once. A power of two.
template <class T>
inline constexpr int kBoxesPerWalk = kLargestBatch<T> / 2;

// Up to this many rows, merging looks for parents in the index that greedy NMS used.
inline constexpr int kMaxRowsWithoutReindexing = 16384;

// Under a cap, the first wave takes this many ranks for each row of the answer. Each wave takes
// more.
inline constexpr int kRanksPerCappedRow = 32;
inline constexpr int kWaveGrowth = 8;

}  // namespace nms::cuda::tuned
