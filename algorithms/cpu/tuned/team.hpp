// The threads that work on a step. Every function returns when all of its work is done.
#pragma once

#include <algorithm>
#include <cstdint>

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
  explicit Team(int threads) : size_(std::min(threads, kMostThreads)) {}

  // The parts that work is cut into. No more threads run than there are processors.
  int size() const { return size_; }
  int running_threads() const;

  Team for_rows(std::int32_t rows) const { return rows >= kSmallestSharedStep ? *this : Team(); }

  // Calls work(i) for each i below `count`, on whichever thread is free.
  template <class Work>
  void for_each(std::int32_t count, const Work& work) const {
    if (size_ > 1 && count > 1) return share(count, &work, call<Work>);
    for (std::int32_t i = 0; i < count; ++i) work(i);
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

  // Calls work(i, team) for jobs of rows_of(i) rows, which work must not change. A job above one
  // thread's share of `all_rows` gets the whole team, and each of the others one thread.
  template <class RowsOf, class Work>
  void for_each_job(std::int32_t count, std::int32_t all_rows, const RowsOf& rows_of,
                    const Work& work) const {
    if (size_ == 1) return for_each(count, [&](std::int32_t i) { work(i, Team()); });
    const std::int32_t large = std::max(kSmallestSharedStep, all_rows / size_ + 1);
    for (std::int32_t i = 0; i < count; ++i) {
      if (rows_of(i) >= large) work(i, *this);
    }
    for_each(count, [&](std::int32_t i) {
      if (rows_of(i) < large) work(i, Team());
    });
  }

 private:
  using Caller = void (*)(const void*, std::int32_t);

  template <class Work>
  static void call(const void* work, std::int32_t i) {
    (*static_cast<const Work*>(work))(i);
  }

  void share(std::int32_t count, const void* work, Caller caller) const;

  int size_ = 1;
};

}  // namespace nms::cpu
