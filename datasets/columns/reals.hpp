// Coordinates, scores and angles as numbers.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "datasets/columns/roles.hpp"

namespace nms::datasets {

// One column, of which each value can be had in either precision.
struct Reals {
  std::vector<double> values{};
  bool is_float32 = false;
  // The few texts that would come out wrong if their double were rounded again.
  std::unordered_map<std::size_t, float> rounded_once{};

  template <class T>
  T at(std::size_t row) const {
    if (sizeof(T) == sizeof(float) && !rounded_once.empty() && rounded_once.contains(row)) {
      return rounded_once.at(row);
    }
    return static_cast<T>(values[row]);
  }
};

// Makes sure that the commas and points in a table's numbers can only be decimal marks.
class RealReader {
 public:
  explicit RealReader(const Table& table) : table_(table) {}

  Reals read(const Role& role);

  // Ends a file. The next one may have another decimal mark.
  void finish();

 private:
  void note_mark(const Column& column, std::size_t row);

  const Table& table_;
  char mark_ = 0;
  bool could_be_thousands_ = true;
  std::string first_marked_;
};

}  // namespace nms::datasets
