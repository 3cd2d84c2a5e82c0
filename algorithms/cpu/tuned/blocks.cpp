// Greedy NMS on one group, in blocks of 512 boxes taken in rank order. For each block, the boxes
// kept so far suppress first. Greedy NMS then runs on what is left of the block.
#include <numeric>

#include "algorithms/cpu/tuned/dispatch.hpp"
#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/targets.hpp"
#include "algorithms/shapes/solid.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/blocks.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/direct-inl.hpp"
#include "algorithms/cpu/tuned/screened-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

template <class T, bool kPlain>
HWY_INLINE void load(PairTest<T, kPlain> pair, const RankedGroup<T>& group, Range ranks,
                     Box<T>* boxes, Page<T>& block) {
  const std::int32_t size = block.size = ranks.size();
  for (std::int32_t i = 0; i < size; ++i) boxes[i] = group.box(ranks.begin + i);
  if (group.repairs_corners) std::transform(boxes, boxes + size, boxes, with_ordered_corners<T>);
  for (std::int32_t i = 0; i < kPack; ++i) boxes[size + i] = pair.empty_box();
  for (std::int32_t i = 0; i < size; i += kPack) fill_pack(pair, &boxes[i], block.boxes, i);
}

template <class T>
void load_for_refinement(const RankedGroup<T>& group, Range ranks, Page<T>& block) {
  if (group.refinement == nullptr) return;
  std::iota(block.ranks.begin(), block.ranks.begin() + block.size, ranks.begin);
  if (group.solids == nullptr) return;
  for (std::int32_t i = 0; i < block.size; ++i) {
    const Heights<T> heights = Box3d<T>::of(*group.solids, group.row(ranks.begin + i)).heights;
    block.lows[i] = heights.low;
    block.highs[i] = heights.high;
  }
  std::fill_n(&block.lows[block.size], kPack, 0);
  std::fill_n(&block.highs[block.size], kPack, 0);
}

template <class T>
void remember_for_refinement(const RankedGroup<T>& group, const Page<T>& block,
                             std::span<const std::int32_t> chosen, Page<T>* pages,
                             std::int32_t count) {
  if (group.refinement == nullptr) return;
  for (const std::int32_t i : chosen) {
    Page<T>& page = pages[count / kBlock];
    const std::int32_t place = count++ % kBlock;
    page.ranks[place] = block.ranks[i];
    if (group.solids == nullptr) continue;
    page.lows[place] = block.lows[i];
    page.highs[place] = block.highs[i];
  }
}

// Computes the cores of the boxes from `first` on, and updates the page's bounds.
template <class T, bool kPlain>
void add_cores(PairTest<T, kPlain> pair, Page<T>& page, std::int32_t first) {
  const SpatialGrid<T, kPlain> grid(pair);
  for (std::int32_t i = first - first % kPack; i < page.size; i += kPack) {
    fill_cores(pair, grid, page.boxes, page.cores, i);
  }
  page.bounds = bounding_box_of(page.cores, page.size);
}

// A pack at a time, for a group that is too small for strips to pay.
template <class T, bool kPlain>
HWY_NOINLINE void decide_few(PairTest<T, kPlain> pair, const Refinement& refinement,
                             const Page<T>& block, BlockSet& kept) {
  const ScreenedTest<T, kPlain> test(pair);
  std::uint64_t alive = ~std::uint64_t{0} >> (kWord - block.size);
  for (std::uint64_t left = alive; left != 0; left &= alive) {
    const int i = std::countr_zero(left);
    left &= left - 1;
    std::uint64_t found = 0;
    for (std::int32_t first = i - i % kPack; first < block.size; first += kPack) {
      found |= std::uint64_t{conflicts<kPack>(test, block.boxes[i], block.boxes.area[i],
                                              block.boxes, first)}
               << first;
    }
    for (found &= left; found != 0; found &= found - 1) {
      if (refinement.confirms(i, std::countr_zero(found))) alive ^= found & -found;
    }
  }
  kept.set_word_from(0, alive);
}

// Appends the chosen boxes of a block to `pages`, which already hold `count` kept boxes.
template <class T, bool kPlain>
void remember(PairTest<T, kPlain> pair, const Page<T>& block, std::span<const std::int32_t> chosen,
              Page<T>* pages, std::int32_t count) {
  while (!chosen.empty()) {
    Page<T>& page = pages[count / kBlock];
    const std::int32_t first = count % kBlock;
    const std::int32_t added = std::min<std::int32_t>(chosen.size(), kBlock - first);
    for (std::int32_t i = 0; i < added; ++i) {
      page.boxes.set(first + i, block.boxes[chosen[i]]);
      page.boxes.area[first + i] = block.boxes.area[chosen[i]];
    }
    page.size = first + added;
    for (std::int32_t i = page.size; i < page.size + kPack; ++i) {
      page.boxes.set(i, pair.empty_box());
      page.boxes.area[i] = 0;
    }
    add_cores(pair, page, first);
    chosen = chosen.subspan(added);
    count += added;
  }
}

// Returns an estimate of the cycles spent, for tree_is_faster().
template <class T, bool kPlain>
HWY_NOINLINE double decide_by_strips(PairTest<T, kPlain> pair, const RankedGroup<T>& group,
                                     const Page<T>* earlier, std::int32_t count, Page<T>& block,
                                     BlockSet& kept) {
  add_cores(pair, block, 0);
  ScreenedBlock<T, kPlain> screened(pair, group, block);
  for (std::int32_t i = 0; i * kBlock < count; ++i) screened.suppress_with(earlier[i]);
  kept = screened.resolve();
  return screened.cost();
}

struct Progress {
  std::int32_t ranks = 0;
  std::int32_t kept = 0;
  std::int32_t kept_by_last_block = 0;
  double cost_of_last_block = 0;
  bool sweeps = false;
};

// Detects a sweep: ranks move across the scene, so the block does not touch the first kept boxes.
template <class T>
bool is_clear_of(const Page<T>& first_kept, const Page<T>& block) {
  for (std::size_t i = 0; i < kPack; ++i) {
    if (touch(first_kept.cores[i], block.bounds)) return false;
  }
  return true;
}

// Assumes that each later block keeps as many boxes as the last, at a cost proportional to the
// boxes kept so far. In a sweep the cost stays flat, because a block touches only recent boxes.
// Threads do not help the tree in a sweep, because each region depends on the previous one.
bool tree_is_faster(const Progress& done, std::int32_t size, std::int32_t cap, int threads) {
  if (threads == 0 || done.ranks < kBlocksBeforeForecast * kBlock) return false;
  const double blocks_left = static_cast<double>(size - done.ranks) / kBlock;
  const double more_kept = blocks_left * done.kept_by_last_block;
  const double share = std::min(1.0, (cap - done.kept) / (more_kept + 1));
  const double growth = done.sweeps ? 1 : 1 + share * more_kept / (2 * done.kept);
  const double tree = size * kTreeCostPerBox + (done.kept + more_kept) * kTreeCostPerKept;
  return tree / (done.sweeps ? 1 : threads) <
         share * blocks_left * growth * done.cost_of_last_block;
}

template <class T, bool kPlain>
HWY_NOINLINE bool walk_blocks_with(PairTest<T, kPlain> pair, const RankedGroup<T>& shared_group,
                                   int tree_threads, Scratch scratch) {
  const RankedGroup<T> group = shared_group;  // A copy that no store can alias.
  auto* pages = scratch.take<Page<T>>((group.size - 1) / kBlock);
  const Refinement* const refinement = group.refinement;
  Page<T> block;
  for (Progress done; !tree_is_faster(done, group.size, group.cap, tree_threads);) {
    const Range ranks{done.ranks, std::min(done.ranks + kBlock, group.size)};
    std::array<Box<T>, kPageColumn> boxes;
    load(pair, group, ranks, boxes.data(), block);
    // A pack is tested against all earlier kept boxes and, on average, half of this block's.
    const std::int32_t expected = done.ranks == 0 ? block.size / 2 : done.kept_by_last_block;
    BlockSet kept;
    double cost = 0;
    bool sweeps = false;
    if (refinement == nullptr && done.kept + expected / 2 <= kMaxKeptDirectly<T>) {
      decide_directly(pair, pages, done.kept, block, boxes.data(), group.cap, kept);
    } else if (refinement != nullptr && group.size <= kWord) {
      decide_few(pair, *refinement, block, kept);
    } else {
      load_for_refinement(shared_group, ranks, block);
      cost = decide_by_strips(pair, shared_group, pages, done.kept, block, kept);
      sweeps = done.kept > 0 && is_clear_of(pages[0], block);
    }

    std::array<std::int32_t, kBlock> chosen;
    std::int32_t count = 0;
    for (std::int32_t first = 0; first < block.size; first += kWord) {
      for (std::uint64_t left = kept.word_from(first); left != 0; left &= left - 1) {
        const std::int32_t i = chosen[count++] = first + std::countr_zero(left);
        group.is_kept(ranks.begin + i) = true;
        if (done.kept + count == group.cap) return true;
      }
    }
    if (ranks.end == group.size) return true;
    remember(pair, block, std::span(chosen.data(), count), pages, done.kept);
    remember_for_refinement(shared_group, block, std::span(chosen.data(), count), pages, done.kept);
    done = {ranks.end, done.kept + count, count, cost, sweeps};
  }
  return false;
}

template <class T>
bool walk_blocks(const RankedGroup<T>& group, int tree_threads, Scratch scratch) {
  return with_simplest(group.pair, [&](auto pair) HWY_ATTR {
    return walk_blocks_with(pair, group, tree_threads, scratch);
  });
}

}  // namespace

NMS_INSTANTIATE(walk_blocks, float, double);

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

NMS_EXPORT(walk_blocks);

template <class T>
bool suppress_by_blocks(const RankedGroup<T>& group, int tree_threads, Scratch scratch) {
  return NMS_DISPATCH(walk_blocks, T)(group, tree_threads, scratch);
}

template bool suppress_by_blocks(const RankedGroup<float>&, int, Scratch);
template bool suppress_by_blocks(const RankedGroup<double>&, int, Scratch);

}  // namespace nms::cpu
#endif
