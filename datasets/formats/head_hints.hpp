// Advice for an array that may be a raw head, but whose layout was not given.
#pragma once

#include "datasets/formats/npy.hpp"

namespace nms::datasets {

inline bool is_no_score(double value) {
  constexpr double kSlack = 0.01;  // Quantised and approximate sigmoids overshoot a little.
  return value < -kSlack || value > 1 + kSlack;
}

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

}  // namespace nms::datasets
