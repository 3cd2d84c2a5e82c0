// Parallel loops on OpenMP threads. Every function returns only when all of its work is done.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "algorithms/cpu/tuned/tuning.hpp"

namespace nms::cpu {

struct Range {
  std::int32_t begin;
  std::int32_t end;

  std::int32_t size() const { return end - begin; }
};

class Team {
 public:
  Team() = default;  // The calling thread alone.
  explicit Team(int threads) : size_(std::min(threads, kMaxThreads)) {}

  // The number of parts that work is split into. running_threads() may be lower.
  int size() const { return size_; }
  int running_threads() const;

  Team for_rows(std::int32_t rows) const { return rows >= kSmallestSharedStep ? *this : Team(); }

  // Calls work(i) for each i below `count`, on whichever thread is free.
  template <class Work>
  void for_each(std::int32_t count, const Work& work) const {
    if (size_ > 1 && count > 1) return share(count, &work, call<Work>);
    for (std::int32_t i = 0; i < count; ++i) work(i);
  }

  // A for_each to call from inside a job. Threads that have run out of jobs help with it.
  template <class Work>
  static void offer(std::int32_t count, const Work& work) {
    offer(count, &work, call<Work>);
  }

  Range part(int index, std::int64_t count) const {
    return {static_cast<std::int32_t>(count * index / size_),
            static_cast<std::int32_t>(count * (index + 1) / size_)};
  }

  // Calls work(index, range) for each of size() even parts of [0, count).
  template <class Work>
  void for_each_part(std::int32_t count, const Work& work) const {
    if (size_ == 1) return work(0, Range{0, count});
    for_each(size_, [&](int index) { work(index, part(index, count)); });
  }

  // Calls work(i, team) for each job i, which has rows_of(i) rows. Threads that share a job run at
  // about half speed, so a job gets the whole team only if it is large enough to delay the rest.
  // The other jobs get one thread each, largest first.
  template <class RowsOf, class Work>
  void for_each_job(std::int32_t count, std::int32_t all_rows, const RowsOf& rows_of,
                    const Work& work) const {
    if (size_ == 1) return for_each(count, [&](std::int32_t i) { work(i, Team()); });
    const std::int32_t large =
        std::min(all_rows / 2, std::max(kSmallestSharedStep, 2 * all_rows / size_));
    for (std::int32_t i = 0; i < count; ++i) {
      if (rows_of(i) > large) work(i, *this);
    }
    const bool ordered = count <= kMaxOrderedJobs;
    std::array<std::int32_t, kMaxOrderedJobs> order;
    if (ordered) {
      std::iota(order.begin(), order.begin() + count, 0);
      std::sort(order.begin(), order.begin() + count,
                [&](auto a, auto b) { return rows_of(a) > rows_of(b); });
    }
    for_each(count, [&](std::int32_t job) {
      const std::int32_t i = ordered ? order[job] : job;
      if (rows_of(i) <= large) work(i, Team());
    });
  }

 private:
  using Caller = void (*)(const void*, std::int32_t);

  template <class Work>
  static void call(const void* work, std::int32_t i) {
    (*static_cast<const Work*>(work))(i);
  }

  void share(std::int32_t count, const void* work, Caller caller) const;
  static void offer(std::int32_t count, const void* work, Caller caller);

  int size_ = 1;
};

}  // namespace nms::cpu
