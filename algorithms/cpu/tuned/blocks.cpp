// Walks a group in blocks of 512 ranks. The boxes kept so far strike what they can in a block, and
// then it is resolved inside itself.
#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/blocks.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

// Copies box `from` of a block to be kept box number `index`.
template <class T>
HWY_INLINE void remember(const Page<T>& block, std::size_t from, Page<T>* pages,
                         std::size_t index) {
  Page<T>& page = pages[index / kBlock];
  const std::size_t to = index % kBlock;
  if (to == 0) {
    page.cores = {};  // The last pack is read whole.
    page.bounds = kNowhere<T>;
  }
  page.boxes.set(to, block.boxes[from]);
  page.boxes.area[to] = block.boxes.area[from];
  page.cores.set(to, block.cores[from]);
  page.size = static_cast<std::int32_t>(to) + 1;
}

struct Progress {
  std::int32_t ranks = 0;
  std::int32_t kept = 0;
  std::int32_t kept_by_last_block = 0;
  double cost_of_last_block = 0;
};

// Supposes that later blocks keep as many as the last, and cost in step with the boxes kept.
bool tree_is_faster(const Progress& done, std::int32_t size, std::int32_t cap, int threads) {
  if (threads == 0 || done.ranks < kBlocksBeforeForecast * kBlock) return false;
  const double blocks_left = static_cast<double>(size - done.ranks) / kBlock;
  const double more_kept = blocks_left * done.kept_by_last_block;
  const double share = std::min(1.0, (cap - done.kept) / (more_kept + 1));
  const double growth = 1 + share * more_kept / (2 * done.kept);
  const double tree = size * kTreeCostPerBox + (done.kept + more_kept) * kTreeCostPerKept;
  return tree / threads < share * blocks_left * growth * done.cost_of_last_block;
}

template <class T>
bool walk_blocks(const RankedGroup<T>& shared_group, int tree_threads, Scratch scratch) {
  const RankedGroup<T> group = shared_group;  // A copy that no store can alias.
  auto* pages = scratch.take<Page<T>>((group.size - 1) / kBlock);
  Block<T> block(group.pair);
  for (Progress done; !tree_is_faster(done, group.size, group.cap, tree_threads);) {
    const Range ranks{done.ranks, std::min(done.ranks + kBlock, group.size)};
    block.load(group, ranks);
    if (group.size <= kLargestUnscreenedGroup) {
      block.template resolve<false>();
    } else {
      block.build_screen();
      for (std::int32_t i = 0; i * kBlock < done.kept; ++i) block.strike_with(pages[i]);
      block.template resolve<true>();
    }

    const bool is_last = ranks.end == group.size;
    std::int32_t kept = done.kept;
    for (std::int32_t first = 0; first < ranks.size(); first += 64) {
      for (std::uint64_t left = block.alive_from(first); left != 0; left &= left - 1) {
        const std::int32_t i = first + std::countr_zero(left);
        group.is_kept(ranks.begin + i) = true;
        if (!is_last) remember(block.page(), i, pages, kept);
        if (++kept == group.cap) return true;
      }
    }
    if (is_last) return true;
    for (std::int32_t i = done.kept / kBlock; kept > done.kept && i * kBlock < kept; ++i) {
      pages[i].bounds = hull(pages[i].bounds, block.page().bounds);
    }
    done = {ranks.end, kept, kept - done.kept, block.cost()};
  }
  return false;
}

}  // namespace

constexpr auto& walk_blocks_32 = walk_blocks<float>;
constexpr auto& walk_blocks_64 = walk_blocks<double>;

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

HWY_EXPORT(walk_blocks_32);
HWY_EXPORT(walk_blocks_64);

template <class T>
bool suppress_by_blocks(const RankedGroup<T>& group, int tree_threads, Scratch scratch) {
  if constexpr (sizeof(T) == 4) {
    return HWY_DYNAMIC_DISPATCH(walk_blocks_32)(group, tree_threads, scratch);
  } else {
    return HWY_DYNAMIC_DISPATCH(walk_blocks_64)(group, tree_threads, scratch);
  }
}

template bool suppress_by_blocks(const RankedGroup<float>&, int, Scratch);
template bool suppress_by_blocks(const RankedGroup<double>&, int, Scratch);

}  // namespace nms::cpu
#endif
