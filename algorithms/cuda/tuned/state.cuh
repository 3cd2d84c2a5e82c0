// The protocol between blocks on the indexed path: one byte for each rank, which goes from
// kUndecided to kKept or kDropped and stays there.
//
// All who store a rank's state store the same, and the byte is the whole message: no other memory
// is published with it. So loads and stores need no fence.
#pragma once

#include <cstdint>

namespace nms::cuda::tuned {

enum State : std::uint8_t {
  kDropped,  // Suppressed, invalid or filtered out.
  kKept,
  kUndecided,
};

// Volatile, so that a polling loop reads memory each time, and a store is not delayed.
__device__ inline State load_state_at(const State* address) {
  return *static_cast<const volatile State*>(address);
}
__device__ inline void store_state_at(State* address, State state) {
  *static_cast<volatile State*>(address) = state;
}

}  // namespace nms::cuda::tuned
