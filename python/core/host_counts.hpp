// Where the host reads counts that the device wrote: a copy would cost as much as a launch.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <span>
#include <vector>

#include "python/core/gpu.hpp"
#include "python/core/session.hpp"

namespace nms::python {

// Making and ending one needs the GIL, which guards the spare blocks.
class HostCounts {
 public:
  // One more entry follows the counts, since boxes.cpp has its one count written as an int64.
  HostCounts(Device device, std::size_t size) : size_(size) {
    if (device == Device::cpu) {
      block_ = own_ = std::vector<std::int32_t>(size + 1);
    } else if constexpr (kHasCuda) {
      constexpr std::size_t kLeastBlock = 1024;
      const auto found =
          std::ranges::find_if(spare(), [=](Block one) { return one.size() > size; });
      if (found == spare().end()) {
        block_ = gpu::allocate_mapped(std::max(2 * size, kLeastBlock));
      } else {
        block_ = *found;
        spare().erase(found);
      }
    }
    std::ranges::fill(block_.first(size), kUnwritten);
  }
  HostCounts(const HostCounts&) = delete;
  HostCounts& operator=(const HostCounts&) = delete;
  ~HostCounts() {
    if (own_.empty()) spare().push_back(block_);
  }

  std::int32_t* address() const { return block_.data(); }

  // Seeing the counts change is some microseconds quicker than waiting for the stream. Needs no
  // GIL.
  std::span<const std::int32_t> await(const Session& session) const {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point patience = Clock::now() + std::chrono::milliseconds(1);
    while (is_pending() && Clock::now() < patience) continue;
    if (is_pending()) session.wait();
    return block_.first(size_);
  }

 private:
  using Block = std::span<std::int32_t>;

  static constexpr std::int32_t kUnwritten = -2;

  bool is_pending() const {
    std::atomic_signal_fence(std::memory_order_seq_cst);  // So that a loop reads them anew.
    return std::ranges::count(block_.first(size_), kUnwritten) > 0;
  }

  static std::vector<Block>& spare() {
    static std::vector<Block> blocks;
    return blocks;
  }

  std::size_t size_;
  std::vector<std::int32_t> own_;
  Block block_;
};

}  // namespace nms::python
