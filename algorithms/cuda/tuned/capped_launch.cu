#include "algorithms/cuda/tuned/capped.cuh"
#include "algorithms/cuda/tuned/capped_launch.hpp"
#include "algorithms/cuda/tuned/cooperative_launch.cuh"

namespace nms::cuda::tuned {
namespace {

// Whether so many tiles are too few for all the rows, and likely to be enough for the answer.
template <class T>
bool suits(const Shape& shape, const TypedRule<T>& rule, int tiles) {
  const int ranks = tiles * kTileRanks;
  return shape.count > ranks && !shape.has_images && rule.max_per_class >= shape.count &&
         (rule.max_out <= ranks / kTileRanksPerCappedRow || rule.top_k <= ranks);
}

// The indexed path reads this, and then takes over the rest of the workspace.
struct Flag {
  explicit Flag(Arena& arena) : is_answered(arena.take<int>(1)) {}
  int* is_answered;
};

template <class T>
bool try_tiles(int tiles, const Call<T>& call, int* is_answered) {
  // Only float32 is common enough for a second kernel.
  if constexpr (std::is_same_v<T, float>) {
    if (is_plain(call.input, call.rule))
      return try_launch<Capped<T, true>>(tiles, call, is_answered);
  }
  return try_launch<Capped<T, false>>(tiles, call, is_answered);
}

}  // namespace

// The number of tiles depends on the stream, so this allows for any.
template <class T>
std::size_t bytes_with_capped(std::size_t bytes, const Shape& shape, const TypedRule<T>& rule) {
  const bool has_cap = std::min({rule.max_out, rule.max_per_class, rule.top_k}) != kNoLimit;
  if (has_cap && shape.count > kTileRanks)
    bytes = std::max(bytes, Arena::bytes_for<Capped<T, false>>(shape, rule.pair));
  return Arena::bytes_for<Flag>() + bytes;
}

template <class T>
const int* try_capped(Call<T>& call) {
  if (std::min(call.rule.max_out, call.rule.top_k) == kNoLimit) return nullptr;
  Arena arena(call.workspace.device);
  const Flag flag(arena);
  call.workspace.device = arena.rest();
  bool is_launched = false;
  fit_to_stream(call, [&](int blocks) {
    const int tiles = std::min(blocks, kMaxTiles);
    return !suits(call.input.shape(), call.rule, tiles) ||
           (is_launched = try_tiles(tiles, call, flag.is_answered));
  });
  return is_launched ? flag.is_answered : nullptr;
}

template std::size_t bytes_with_capped(std::size_t, const Shape&, const TypedRule<float>&);
template std::size_t bytes_with_capped(std::size_t, const Shape&, const TypedRule<double>&);
template const int* try_capped(Call<float>&);
template const int* try_capped(Call<double>&);

}  // namespace nms::cuda::tuned
