// The first and last steps of the three classic methods. rank() lays the rows out in rank order
// and finds each image; the method clears `alive` for the rows it suppresses; emit() applies the
// caps and writes the answer.
#pragma once

#include <cstdint>

#include "algorithms/algorithm.hpp"
#include "algorithms/arena.hpp"

namespace nms::cuda {

struct RankSummary {
  int images;
  int longest_image;  // Counting the rows that pass the filters.
  int end;            // No rank from here on is alive.
};

// Ranks of the rows of one image that pass the filters.
struct ImageRanks {
  int begin;
  int end;
};

// Arrays by rank.
template <class T>
struct RankedView {
  Box<T>* boxes;
  Group* groups;
  int* rows;
  bool* alive;
  ImageRanks* images;  // By image, in ascending order.
  RankSummary* summary;
};

// What the CUB calls work in; the same for both precisions.
struct SortScratch {
  SortScratch(Arena& arena, int count);

  std::uint64_t* keys[2];
  int* values[2];
  int* selected;
  std::size_t bytes;
  std::byte* memory;
};

template <class T>
class RankedRows {
 public:
  RankedRows(Arena& arena, int count);

  const RankedView<T>& view() const { return view_; }

  // Both need at least one row, and neither waits for the GPU.
  void rank(const Call<T>& call);
  void emit(const Call<T>& call);

 private:
  RankedView<T> view_;
  SortScratch scratch_;
};

}  // namespace nms::cuda
