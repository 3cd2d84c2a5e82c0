#pragma once

#include <vector>

namespace nms::reports {

// Microseconds. The summary covers the samples of all processes together.
struct Timing {
  double median = 0;
  double min = 0;
  double q1 = 0;
  double q3 = 0;
  double max = 0;
  std::vector<std::vector<double>> samples{};  // One list for each process.

  // The interquartile range as a fraction of the median.
  double spread() const { return median > 0 ? (q3 - q1) / median : 0; }
};

// Rounds to whole nanoseconds. Throws std::invalid_argument if there is no sample.
Timing summarise(std::vector<std::vector<double>> samples);

}  // namespace nms::reports
