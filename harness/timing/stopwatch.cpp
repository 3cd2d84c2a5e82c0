#include "harness/timing/stopwatch.hpp"

#include <chrono>
#include <cstdint>
#include <utility>

#include "datasets/synthetic/random.hpp"

namespace nms::harness {
namespace {

// One branch instruction per bit. The inline assembly prevents a conditional move.
template <int... kBits>
void branch_on(std::uint64_t bits, std::integer_sequence<int, kBits...> /*unused*/) {
  const auto branch = [](bool taken) {
    if (taken) asm volatile("nop");
  };
  (branch((bits >> kBits & 1) != 0), ...);
}

}  // namespace

double wall_us(Backend& backend, const std::function<void()>& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  backend.wait();
  const auto stop = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::micro>(stop - start).count();
}

// Each misprediction evicts another entry from the predictor's tables.
void scramble_branch_predictor() {
  constexpr int kWords = 4096;
  thread_local datasets::Random random(0);
  for (int word = 0; word < kWords; ++word) {
    branch_on(random.bits(), std::make_integer_sequence<int, 64>());
  }
}

}  // namespace nms::harness
