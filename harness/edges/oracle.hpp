// Checks an edge method's output against edge-reference, bit for bit.
#pragma once

#include <optional>
#include <span>

#include "harness/edges/prepared_call.hpp"

namespace nms::harness {

template <class T>
class EdgeOracle {
 public:
  // `set` must outlive it.
  EdgeOracle(const datasets::PlaneSet<T>& set, const EdgeRule& rule, bool compact);

  // The list capacity that a call needs in order to be checked, or nothing for dense maps.
  std::optional<std::int64_t> list_capacity() const { return list_capacity_; }

  // Throws WrongAnswer, naming the first sample or edge that differs.
  reports::Answer judge(PreparedEdgeCall<T>& call) const;

 private:
  Grid grid_;
  std::optional<std::int64_t> list_capacity_;
  std::optional<PreparedEdgeCall<T>> reference_;
  std::span<const T> expected_;
  reports::Answer answer_;
};

}  // namespace nms::harness
