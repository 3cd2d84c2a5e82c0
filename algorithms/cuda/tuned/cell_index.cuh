// A hash table of the cells of SpatialGrid, filled by a counting sort.
#pragma once

#include "algorithms/cuda/tuned/buckets.cuh"
#include "algorithms/spatial_grid.hpp"

namespace nms::cuda::tuned {

template <class T>
struct Entry {
  Box<T> box;
  Group group;
  int rank;
  int position;  // In the index, if the entry was read from there.
};

// Positions past the last box wrap round to the first.
struct Run {
  unsigned begin;
  unsigned size;
};

inline constexpr int kNotInserted = -1;

template <class T, bool kPlain>
class CellIndex {
 public:
  struct Summary {
    Interval levels{kBeyondLevels, -kBeyondLevels};
    float pairs = 0;  // Of boxes that share a bucket.
  };

  CellIndex(Arena& arena, const Shape& shape, const PairTest<T>& pair)
      : grid_(pair.template as<kPlain>(), kColumnShift),
        group_mask_(shape.has_classes || shape.has_images ? ~0U : 0),
        buckets_(arena, shape.count, buckets_for(shape.count)),
        boxes_(arena.take<Box<T>>(shape.count)),
        groups_(arena.take<Group>(shape.count)),
        ranks_(arena.take<int>(shape.count)),
        block_summaries_(arena.take<Summary>(kMaxBlocks)) {}

  __host__ __device__ static int buckets_for(int boxes) {
    return greater(2 * boxes, kBucketsPerBox * lesser(boxes, kSpareBuckets / kBucketsPerBox));
  }

  __device__ void shrink_to(int boxes) { buckets_.shrink_to(buckets_for(boxes)); }

  // One warp sets this, a barrier before the first plan.
  __device__ void set_levelling(Levelling levelling) const {
    if (lane() != 0) return;
    shared().lowest_level = levelling.lowest;
    shared().skew = levelling.skew;
  }
  __device__ Levelling levelling() const { return {shared().lowest_level, shared().skew}; }
  __device__ Cell cell_of(const Box<T>& box) const { return grid_.cell_of(box, levelling()); }

  // Planning follows the steps of Buckets. An item may be a row or a rank, but not an inert box.
  __device__ void clear() const { buckets_.clear(buckets_.capacity()); }

  __device__ void add(int item, bool is_wanted, const Box<T>& box, Group group,
                      Summary& found) const {
    int bucket = kNoBucket;
    if (is_wanted) {
      const Cell cell = cell_of(box);
      bucket = bucket_of(hash_group(group), cell);
      found.levels = {min(found.levels.first, cell.level), max(found.levels.last, cell.level)};
    }
    found.pairs += static_cast<float>(buckets_.add(item, bucket));
  }

  __device__ void sum_slices(Summary found) const {
    found = across_warp(found);
    if (lane() == 0) shared().warps[warp_in_block()] = {found.levels, found.pairs};
    buckets_.sum_slices(buckets_.capacity());
    __syncthreads();
    if (warp_in_block() != 0) return;
    found = across_warp({shared().warps[lane()].levels, shared().warps[lane()].pairs});
    if (lane() == 0) block_summaries_[blockIdx.x] = found;
  }

  // A block barrier must follow.
  __device__ void join_slices() const {
    // The last warps are the least likely to have other work.
    if (warp_in_block() == kWarpsPerBlock - 2) buckets_.join_slices();
    if (warp_in_block() != kWarpsPerBlock - 3) return;
    Summary all;
#pragma unroll 5
    for (int block = lane(); block < gridDim.x; block += kWarp) {
      const Summary part = block_summaries_[block];
      all = {{min(all.levels.first, part.levels.first), max(all.levels.last, part.levels.last)},
             all.pairs + part.pairs};
    }
    all = across_warp(all);
    if (lane() == 0) shared().all = {all.levels, all.pairs};
  }

  // An item's place in the plan. join_slices() is not needed for this.
  struct Place {
    int bucket;  // kNoBucket if the item was not wanted.
    int start_in_slice;
    int slot;
  };

  __device__ Place place_of(int item) const {
    const auto [bucket, slot] = buckets_.place_of(item);
    return {bucket, bucket != kNoBucket ? buckets_.start_in_slice(bucket) : 0, slot};
  }

  // Returns kNotInserted for an item that was not wanted.
  __device__ int position_of(Place place) const {
    if (place.bucket == kNoBucket) return kNotInserted;
    return buckets_.start_of_slice(place.bucket) + place.start_in_slice + place.slot;
  }

  // These two carry out the plan.
  __device__ void set_box(int position, const Box<T>& box, Group group) const {
    boxes_[position] = box;
    if (group_mask_ != 0 || position == 0) groups_[position] = group;
  }
  __device__ void set_rank(int position, int rank) const { ranks_[position] = rank; }

  // These tell of the last plan, and are the same in every thread of the grid.
  __device__ int size() const { return buckets_.items(); }
  __device__ Interval levels() const { return shared().all.levels; }
  __device__ float pairs() const { return shared().all.pairs; }

  __device__ const SpatialGrid<T, kPlain>& grid() const { return grid_; }

  // Neighbours in space are mostly neighbours in position.
  __device__ Entry<T> entry_at(unsigned position) const {
    return {boxes_[position], groups_[position & group_mask_], ranks_[position],
            static_cast<int>(position)};
  }

  __device__ Run everything() const { return {0, static_cast<unsigned>(size())}; }

  // Holds the boxes of up to size() cells side by side, and may hold others.
  __device__ Run run_of(std::uint32_t group_hash, Cell first, int columns) const {
    const int bucket = bucket_of(group_hash, first);
    const int begin = buckets_.start_of(bucket);
    const int end = buckets_.start_of((bucket + columns) & (buckets_.capacity() - 1));
    const bool wraps = bucket + columns >= buckets_.capacity();
    return {static_cast<unsigned>(begin),
            static_cast<unsigned>(end - begin + (wraps ? size() : 0))};
  }

 private:
  // Shared memory allows no initialisers.
  struct Shared {
    struct {
      Interval levels;
      float pairs;
    } warps[kWarpsPerBlock], all;
    int lowest_level;
    int skew;
  };

  __device__ static Shared& shared() { return in_shared_memory<Shared>(); }

  __device__ static Summary across_warp(Summary part) {
    return {{warp_reduce(part.levels.first, cg::less<int>()),
             warp_reduce(part.levels.last, cg::greater<int>())},
            warp_reduce(part.pairs, cg::plus<float>())};
  }

  __device__ int bucket_of(std::uint32_t group_hash, Cell cell) const {
    return static_cast<int>(hash_cell(group_hash, cell) & (buckets_.capacity() - 1));
  }

  SpatialGrid<T, kPlain> grid_;
  unsigned group_mask_;  // Without groups, all positions share the first.
  Buckets<CellIndex> buckets_;
  Box<T>* boxes_;  // By position, as are groups_ and ranks_.
  Group* groups_;
  int* ranks_;
  Summary* block_summaries_;
};

}  // namespace nms::cuda::tuned
