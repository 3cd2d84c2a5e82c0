// The contract needs denormals and rounding to nearest. A caller's thread may have either turned
// off, as after torch.set_flush_denormal(True) or loading a library built with -ffast-math.
#pragma once

#include <cstdint>

namespace nms {

// Puts this thread in IEEE 754's default mode until the end of the scope, and then back in the
// mode that it had. The mode belongs to a thread, so each worker needs its own.
class IeeeMode {
 public:
  // Not inline: the compiler does not know that the mode affects arithmetic, but it cannot move
  // the loads and stores of that arithmetic across a call that it cannot see into.
  IeeeMode();
  ~IeeeMode();
  IeeeMode(const IeeeMode&) = delete;
  IeeeMode& operator=(const IeeeMode&) = delete;

 private:
  std::uint64_t callers_mode_;
};

}  // namespace nms
