#include "algorithms/cpu/tuned/team.hpp"

#include <omp.h>

#include <atomic>

namespace nms::cpu {

// A waiting thread spins, so one more than there are processors would hold up the rest.
int Team::running_threads() const {
  if (size_ == 1) return 1;
  static const int processors = omp_get_num_procs();
  return std::min(size_, processors);
}

// Every step asks for the same number of threads, because libgomp ends those left over. A thread's
// first turn is fixed, so that it finds its part of the step before in its own cache.
void Team::share(std::int32_t count, const void* work, Caller caller) const {
  constexpr int kTurnsPerThread = 32;
  const std::int32_t turn = 1 + count / (size_ * kTurnsPerThread);
  alignas(64) std::atomic<std::int32_t> later_turns = 0;
#pragma omp parallel num_threads(running_threads())
  for (std::int32_t first = omp_get_thread_num() * turn; first < count;
       first = (omp_get_num_threads() + later_turns++) * turn) {
    for (std::int32_t i = first; i < std::min(first + turn, count); ++i) caller(work, i);
  }
}

}  // namespace nms::cpu
