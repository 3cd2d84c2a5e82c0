// Writes the kept rows, which are already in order, up to each image's cap. A block counts the bits
// before its own words for itself, which is cheaper than a barrier.
#pragma once

#include "algorithms/cuda/tuned/image_cap.hpp"
#include "algorithms/cuda/tuned/ranks.cuh"

namespace nms::cuda::tuned {

// Each has a mask for every word of 32 ranks.
struct RankBits {
  static RankBits take(Arena& arena, int count) {
    const int words = ceil_div(count, kWarp);
    return {arena.take<unsigned>(words), arena.take<unsigned>(words), arena.take<unsigned>(words)};
  }

  unsigned* kept;
  unsigned* image_starts;  // Needed only if caps_each_image().
  unsigned* capped;        // Scratch, for a block with more than 32 words.
};

template <class T>
__device__ bool caps_each_image(const BoxInput<T>& input, const TypedRule<T>& rule) {
  return input.images != nullptr && rule.max_out < input.count;
}

__device__ inline unsigned image_starts_in(const Ranks& ranks, int word) {
  const int rank = word * kWarp + lane();
  return ballot(rank < ranks.count && ranks.within(rank, 1));
}

// The block fills these words. A barrier must follow.
__device__ inline void mark_image_starts(const Ranks& ranks, Range words, const RankBits& bits) {
#pragma unroll 4
  for (int word = words.begin + warp_in_block(); word < words.end; word += kWarpsPerBlock) {
    const unsigned starts = image_starts_in(ranks, word);
    if (lane() == 0) bits.image_starts[word] = starts;
  }
}

// One block calls visit(word, ranks_under_cap of it) for each of the first `words` words.
template <class Visit>
__device__ void for_each_word_under_cap(const RankBits& bits, int words, int cap, Visit visit) {
  const int share = ceil_div(words, kThreads);
  const int begin = thread_in_block() * share;
  const int end = min(begin + share, words);
  int kept = 0;
  int before_last_start = -1;
#pragma unroll 4
  for (int word = begin; word < end; ++word) {
    const unsigned starts = bits.image_starts[word];
    const unsigned own = bits.kept[word];
    if (starts != 0) {
      before_last_start = kept + __popc(own & (kAllLanes / 2) >> __clz(starts));
    }
    kept += __popc(own);
  }
  const int earlier = block_scan(kept).before;
  const int earlier_images =
      block_scan(before_last_start < 0 ? 0 : earlier + before_last_start, cg::greater<int>())
          .before;
  int in_image = earlier - earlier_images;
  for (int word = begin; word < end; ++word) {
    visit(word, ranks_under_cap(bits.kept[word], bits.image_starts[word], cap, in_image));
  }
}

// The block writes value_of(rank) for the set bits of its words, at their places among the first
// `most` set bits. The threads' values of `earlier` add up to the set bits before those words.
template <class ValueOf>
__device__ void list_set_bits(const unsigned* own_bits, int count, Range own, int earlier, int most,
                              const KeptRows& to, ValueOf value_of) {
  int written = 0;
  for (int base = own.begin; base < own.end; base += kWarp) {
    const int rank = base * kWarp + thread_in_block();
    const int value = rank < min(own.end * kWarp, count) ? value_of(rank) : 0;
    const unsigned word = base + lane() < own.end ? own_bits[base - own.begin + lane()] : 0;
    if (base == own.begin && base > 0) written = block_scan(earlier).total;
    const unsigned own_word = from_lane(word, warp_in_block());
    const int position = written + __popc(own_word & lower_lanes()) +
                         warp_reduce(lane() < warp_in_block() ? __popc(word) : 0, cg::plus<int>());
    if (has_bit(own_word, lane()) && position < most) to.rows[position] = value;
    written += warp_reduce(__popc(word), cg::plus<int>());
  }
  const bool is_last = own.begin < own.end && own.end * kWarp >= count;
  if (is_last && thread_in_block() == 0) *to.count = min(written, most);
}

__device__ inline int share_of_set_bits(const unsigned* bits, int words) {
  int count = 0;
#pragma unroll 4
  for (int word = thread_in_block(); word < words; word += kThreads) count += __popc(bits[word]);
  return count;
}

// The block writes the rows of its words. It reads no word past them. For up to 32 words from word
// 0, and without for_each_image, it has no barrier, and only those words' warps need call it.
__device__ inline void emit(const Ranks& ranks, const RankBits& bits, Range own, int max_out,
                            bool for_each_image, const KeptRows& output) {
  const int first = min(own.begin * kWarp + thread_in_block(), ranks.count - 1);
  const int first_row = ranks.rows[first];
  const auto row_of = [&](int rank) { return rank == first ? first_row : ranks.rows[rank]; };
  if (!for_each_image) {
    return list_set_bits(bits.kept + own.begin, ranks.count, own,
                         share_of_set_bits(bits.kept, own.begin), max_out, output, row_of);
  }
  unsigned* const capped =
      own.end - own.begin <= kWarp ? in_shared_memory<unsigned[kWarp]>() : bits.capped + own.begin;
  int earlier = 0;
  for_each_word_under_cap(bits, own.end, max_out, [&](int word, unsigned under) {
    if (word < own.begin) {
      earlier += __popc(bits.kept[word] & under);
    } else {
      capped[word - own.begin] = bits.kept[word] & under;
    }
  });
  __syncthreads();
  list_set_bits(capped, ranks.count, own, earlier, kNoLimit, output, row_of);
}

}  // namespace nms::cuda::tuned
