// A YOLO detector's output before NMS: a centre, a size and class scores for each anchor.
#pragma once

#include "datasets/columns/table.hpp"
#include "datasets/formats/npy.hpp"
#include "datasets/read_options.hpp"

namespace nms::datasets {

// For an array of two or three dimensions, of whose data there is at most `bytes`.
Table read_head(const NpyReader& array, std::uint64_t bytes, const ReadOptions& options);

// Finds the layouts under which an array's class scores lie from 0 to 1.
class HeadHints {
 public:
  explicit HeadHints(const NpyReader& array);

  void see(std::size_t index, double value);

  // To follow other advice.
  std::string advice() const;

 private:
  std::uint64_t rows_;
  std::uint64_t columns_;
  bool fits_channels_first_;
  bool fits_channels_last_;
  bool has_values_below_box_ = false;  // A padded export of a few boxes has only zeros there.
};

// For every other input.
void require_no_head_options(const ReadOptions& options);

}  // namespace nms::datasets
