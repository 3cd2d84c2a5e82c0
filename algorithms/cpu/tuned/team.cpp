#include "algorithms/cpu/tuned/team.hpp"

#include <omp.h>
#include <pthread.h>

#include <atomic>

#include "algorithms/ieee_mode.hpp"

namespace nms::cpu {
namespace {

// OpenMP threads spin while they wait. On a busy machine each parallel step can then lose a whole
// time slice, which makes a call tens of times slower than on one thread. So a caller that has lost
// much time this way runs single-threaded until the loss is a small share of elapsed time.
class Stalls {
 public:
  bool allow_threads() const {
    return omp_get_wtime() >= repaid_at_ - kForgivenStall / kStallShare;
  }

  void record(double seconds, double now) {
    if (seconds > kShortestStall) repaid_at_ = std::max(repaid_at_, now) + seconds / kStallShare;
  }

 private:
  double repaid_at_ = 0;
};

thread_local Stalls stalls;

// A forked child does not inherit OpenMP's threads, and would wait for them forever.
bool has_lost_threads() {
  static bool is_forked = false;
  [[maybe_unused]] static const int watching =
      pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  return is_forked;
}

}  // namespace

int Team::running_threads() const {
  if (size_ == 1 || has_lost_threads() || !stalls.allow_threads()) return 1;
  static const int processors = omp_get_num_procs();
  return std::min(size_, processors);
}

// Every step requests the same thread count, because libgomp destroys surplus threads. Each
// thread's first chunk is fixed, so that its data from the previous step is still in its cache.
void Team::share(std::int32_t count, const void* work, Caller caller) const {
  const int threads = running_threads();
  if (threads == 1) {
    for (std::int32_t i = 0; i < count; ++i) caller(work, i);
    return;
  }
  const std::int32_t chunk = 1 + count / (size_ * kChunksPerThread);
  alignas(64) std::atomic<std::int32_t> later_chunks = 0;
  std::array<double, kMaxThreads> seconds_at_work{};
  const double start = omp_get_wtime();
#pragma omp parallel num_threads(threads)
  {
    const IeeeMode ieee;
    const double own_start = omp_get_wtime();
    for (std::int32_t first = omp_get_thread_num() * chunk; first < count;
         first = (omp_get_num_threads() + later_chunks++) * chunk) {
      for (std::int32_t i = first; i < std::min(first + chunk, count); ++i) caller(work, i);
    }
    seconds_at_work[omp_get_thread_num()] = omp_get_wtime() - own_start;
  }
  const double end = omp_get_wtime();
  const double longest_work = *std::max_element(seconds_at_work.begin(), seconds_at_work.end());
  stalls.record(end - start - longest_work, end);
}

void Team::offer(std::int32_t count, const void* work, Caller caller) {
  const std::uint32_t tasks = count;  // Clang 14 warns of its own loop if this is signed.
#pragma omp taskloop grainsize(1)
  for (std::uint32_t i = 0; i < tasks; ++i) {
    const IeeeMode ieee;  // Tasks may run at the barrier, outside share()'s IeeeMode.
    caller(work, static_cast<std::int32_t>(i));
  }
}

}  // namespace nms::cpu
