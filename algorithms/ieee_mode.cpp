#include "algorithms/ieee_mode.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace nms {
namespace {

// In the default mode, all of kModeBits are 0.
#ifdef __x86_64__
// MXCSR: flush to zero (15), rounding (13 and 14), and denormals are zero (6).
constexpr std::uint64_t kModeBits = 0xE040;

std::uint64_t read_control() { return _mm_getcsr(); }
void write_control(std::uint64_t control) { _mm_setcsr(static_cast<unsigned>(control)); }
#elif defined(__aarch64__)
// FPCR: flush to zero (24), rounding (22 and 23), and flush inputs to zero (0).
constexpr std::uint64_t kModeBits = 0x1C00001;

std::uint64_t read_control() {
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control;
}
void write_control(std::uint64_t control) { asm volatile("msr fpcr, %0" : : "r"(control)); }
#else
// On other processors the mode is left as it is.
constexpr std::uint64_t kModeBits = 0;

std::uint64_t read_control() { return 0; }
void write_control(std::uint64_t /*control*/) {}
#endif

// Returns the mode before. Writing the register is slow, and is seldom needed.
std::uint64_t exchange_mode(std::uint64_t mode) {
  const std::uint64_t control = read_control();
  if ((control & kModeBits) != mode) write_control((control & ~kModeBits) | mode);
  return control & kModeBits;
}

}  // namespace

IeeeMode::IeeeMode() : callers_mode_(exchange_mode(0)) {}

IeeeMode::~IeeeMode() { exchange_mode(callers_mode_); }

}  // namespace nms
