// Memory for one step. Each row brings its own share, so steps on different rows can run at once
// and the workspace does not depend on the threads.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nms::cpu {

// The tree needs the most: under 15 coordinates' worth.
template <class T>
inline constexpr std::size_t kScratchPerRow = 16 * sizeof(T);

// Beside the tree, the other rules need up to 76 bytes a row, for Soft-NMS on rotated boxes. The
// rest covers a small group's last leaf and its nodes. Clusters need no tree, and under 160 bytes.
template <class T>
inline constexpr std::size_t kScratchPerRowOfOtherRules = 32 * sizeof(T) + 64;

// What degenerate_boxes.hpp needs on top of kScratchPerRow: 9 bytes, and room to align them.
inline constexpr std::size_t kDegenerateScratchPerRow = 16;

// Passed by value, so what a function takes is free again when it returns.
class Scratch {
 public:
  explicit Scratch(std::byte* memory) : next_(memory) {}

  template <class Item>
  Item* take(std::size_t count) {
    std::byte* first = next_ + -reinterpret_cast<std::uintptr_t>(next_) % alignof(Item);
    next_ = first + count * sizeof(Item);
    return reinterpret_cast<Item*>(first);
  }

 private:
  std::byte* next_;
};

}  // namespace nms::cpu
