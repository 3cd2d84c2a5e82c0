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

}  // namespace

// The number of tiles depends on the stream, so this allows for any.
template <class T>
std::size_t capped_bytes(const Shape& shape, const TypedRule<T>& rule) {
  const bool has_cap = std::min({rule.max_out, rule.max_per_class, rule.top_k}) != kNoLimit;
  return has_cap && shape.count > kTileRanks ? Arena::bytes_for<Capped<T>>(shape, rule.pair) : 0;
}

template <class T>
const int* try_capped(Call<T>& call) {
  const Shape shape = call.input.shape();
  if (std::min(call.rule.max_out, call.rule.top_k) == kNoLimit) return nullptr;
  bool is_launched = false;
  fit_to_stream(call, [&](int blocks) {
    const int tiles = std::min(blocks, kMaxTiles);
    return !suits(shape, call.rule, tiles) || (is_launched = try_launch<Capped<T>>(tiles, call));
  });
  if (!is_launched) return nullptr;
  Arena arena(call.workspace.device);
  const Capped<T> launched(arena, shape, call.rule.pair);
  call.workspace.device = arena.rest();
  return launched.is_answered();
}

template std::size_t capped_bytes(const Shape&, const TypedRule<float>&);
template std::size_t capped_bytes(const Shape&, const TypedRule<double>&);
template const int* try_capped(Call<float>&);
template const int* try_capped(Call<double>&);

}  // namespace nms::cuda::tuned
