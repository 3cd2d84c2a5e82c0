// An edge algorithm that is ready to run on one set, with its input uploaded and output allocated.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "algorithms/edges/algorithm.hpp"
#include "datasets/images/gradient.hpp"
#include "harness/backends/backend.hpp"

namespace nms::harness {

// Selects the output: a list of the given capacity, or the dense maps if there is none.
struct EdgeOutput {
  std::optional<std::int64_t> list_capacity{};
  bool transfers = false;  // Each call also copies the planes to the GPU and the answer back.
};

template <class T>
class PreparedEdgeCall {
 public:
  // `set` must outlive it.
  PreparedEdgeCall(EdgeAlgorithm algorithm, const datasets::PlaneSet<T>& set, const EdgeRule& rule,
                   std::shared_ptr<Backend> backend, EdgeOutput output = {});

  // The answer is complete after the backend's wait().
  void call();

  // Fills the output and the workspace with garbage, so that stale results cannot pass a check.
  void poison();

  // Waits for the device. The count may exceed the capacity; a negative one throws WrongAnswer.
  std::int64_t list_count();

  // Waits, then returns the x map followed by the y map, or each listed edge's x, y and strength.
  // The span is valid until the next call.
  std::span<const T> answer();

  std::uint64_t workspace_bytes() const {
    return workspace_.host.size() + workspace_.device.size();
  }

 private:
  struct Upload {
    T* to;
    const T* from;
  };

  template <class Item>
  Item* allocate(std::int64_t count, Memory (Backend::*how)(std::size_t) = &Backend::allocate);
  const T* place(const std::vector<T>& plane);
  std::span<const T> download();

  EdgeAlgorithm algorithm_;
  EdgeRule rule_;
  std::shared_ptr<Backend> backend_;
  std::optional<std::int64_t> capacity_;
  bool on_host_;
  bool transfers_;
  std::vector<Memory> memory_;
  std::vector<Upload> uploads_;
  Planes<T> planes_;
  std::span<T> values_;
  std::int64_t* count_ = nullptr;
  T* downloaded_ = nullptr;
  Workspace workspace_;
};

// Runs the algorithm on its device, and returns the whole list.
template <class T>
std::vector<Edge<T>> find_edges(const EdgeAlgorithm& algorithm, const datasets::PlaneSet<T>& set,
                                const EdgeRule& rule);

}  // namespace nms::harness
