// The protocol between blocks on the indexed path: one byte for each rank.
//
//   kUndecided --search--> listed(n) or kOverflowed --resolve--> kKept or kDropped
//
// A search goes straight to kKept if it finds no blocker, and to kDropped if it finds a kept one.
// kOverflowed returns to the search when every blocker on its list has been dropped.
//
// Only one warp stores a rank's state at a time, and the byte is the whole message: no other memory
// is published with it. So loads and stores need no fence. A list is read only by the warp that
// wrote it, or after a grid barrier.
#pragma once

#include <cstdint>

#include "algorithms/cuda/tuned/tuning.hpp"

namespace nms::cuda::tuned {

enum State : std::uint8_t {
  kDropped,    // Final: suppressed, invalid or filtered out.
  kKept,       // Final.
  kUndecided,  // Its blockers have not been searched for.
  // The values between are listed(n): undecided, with all its blockers in a list of n entries.
  kOverflowed =
      kUndecided + kMaxListSlots + 1,  // Undecided, with more blockers than its list holds.
};

__device__ inline State listed(int length) { return static_cast<State>(kUndecided + length); }
__device__ inline bool is_decided(State state) { return state < kUndecided; }
__device__ inline bool has_list(State state) { return state > kUndecided; }

// Volatile, so that a polling loop reads memory each time, and a store is not delayed.
__device__ inline State load_state_at(const State* address) {
  return *static_cast<const volatile State*>(address);
}
__device__ inline void store_state_at(State* address, State state) {
  *static_cast<volatile State*>(address) = state;
}

}  // namespace nms::cuda::tuned
