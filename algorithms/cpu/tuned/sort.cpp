// An MSD radix sort whose digits cover only the keys' actual range. One pass usually leaves a few
// items per bucket. Those are finished by counting smaller keys, which needs no branches.
#include "algorithms/cpu/tuned/sort.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "algorithms/cpu/tuned/dispatch.hpp"
#include "algorithms/cpu/tuned/targets.hpp"
#include "algorithms/scalar.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/sort.cpp"
#include <hwy/foreach_target.h>
// Highway requires these to follow foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Key>
struct KeyRange {
  Key least = std::numeric_limits<Key>::max();
  Key most = 0;
  bool ascending = true;
};

// Covers items[0] to items[last], inclusive.
template <class Key>
KeyRange<Key> range_of(const Keyed<Key>* items, std::int32_t last) {
  if (std::ranges::is_sorted(items, items + last + 1, {}, &Keyed<Key>::key)) {
    return {items[0].key, items[last].key, true};
  }
  Key least = items[0].key;
  Key most = least;
  for (std::int32_t i = 1; i <= last; ++i) {
    const Key key = items[i].key;
    least = key < least ? key : least;
    most = key > most ? key : most;
  }
  return {least, most, false};
}

template <class Key>
struct Digit {
  Digit(KeyRange<Key> range, int bits)
      : least(range.least),
        shift(std::max(static_cast<int>(std::bit_width(range.most - least)) - bits, 0)),
        values(static_cast<std::int32_t>((range.most - least) >> shift) + 1) {}

  std::size_t of(Key key) const { return (key - least) >> shift; }

  Key least;
  int shift;
  std::int32_t values;
};

template <class Key>
HWY_NOINLINE void fill_histogram(std::span<const Keyed<Key>> items, Digit<Key> digit,
                                 std::span<std::int32_t> histograms) {
  std::fill_n(histograms.begin(), digit.values, 0);
#pragma GCC unroll 2
  for (const Keyed<Key>& item : items) ++histograms[digit.of(item.key)];
}

template <bool kPrefetch, class Key>
void scatter(std::span<const Keyed<Key>> items, Digit<Key> digit, std::span<std::int32_t> next,
             Keyed<Key>* to) {
#pragma GCC unroll 2
  for (const Keyed<Key>& item : items) {
    Keyed<Key>* place = to + static_cast<std::uint32_t>(next[digit.of(item.key)]++);
    std::memcpy(place, &item, sizeof item);  // Assignment would compile to two moves.
    // NOLINTNEXTLINE(bugprone-sizeof-expression): one cache line ahead, counted in items.
    if constexpr (kPrefetch) hwy::Prefetch(place + 64 / sizeof item);
  }
}

// Sorts items that are already in order wherever they are `window` or more apart. An item's new
// index is its old one, plus the smaller keys just after it, minus the larger keys just before it.
template <class Key>
HWY_NOINLINE void place_by_counting(const Keyed<Key>* from, Keyed<Key>* to, std::int32_t count,
                                    std::int32_t window) {
  using Signed = std::make_signed_t<Key>;  // Older instruction sets compare only these.
  using Limits = std::numeric_limits<Signed>;
  constexpr hn::CappedTag<Signed, 16> d;
  constexpr std::int32_t kLanes = hn::MaxLanes(d);
  constexpr std::int32_t kMargin = kLargestCounted + 2 * 16;

  alignas(64) std::array<Signed, kLongestCountedRun + 2 * kMargin> padded;
  alignas(64) std::array<Signed, kLongestCountedRun + 2 * kLanes> moves;
  std::array<Keyed<Key>, kLongestCountedRun> copy;
  if (from == to) {
    std::copy_n(from, count, copy.begin());
    from = copy.data();
  }
  Signed* keys = padded.data() + kMargin;
  for (std::int32_t i = 0; i < kMargin; i += kLanes) {
    hn::StoreU(hn::Set(d, Limits::min()), d, padded.data() + i);
    hn::StoreU(hn::Set(d, Limits::max()), d, keys + count + i);
  }
  for (std::int32_t i = 0; i < count; ++i) keys[i] = from[i].key ^ Limits::min();

  const auto one = hn::Set(d, 1);
  const auto count_if = [&](auto sum, auto mask) HWY_ATTR {
    if constexpr (HWY_TARGET == HWY_AVX3) return hn::IfThenElse(mask, hn::Add(sum, one), sum);
    return hn::Sub(sum, hn::VecFromMask(d, mask));
  };
  for (std::int32_t i = 0; i < count; i += kLanes) {
    const auto key = hn::LoadU(d, keys + i);
    auto up = hn::Zero(d);
    auto down = hn::Zero(d);
#pragma GCC unroll 2
    for (std::int32_t step = 1; step < window; ++step) {
      up = count_if(up, hn::Lt(hn::LoadU(d, keys + i + step), key));
      down = count_if(down, hn::Gt(hn::LoadU(d, keys + i - step), key));
    }
    hn::StoreU(hn::Sub(up, down), d, moves.data() + i);
  }
#pragma GCC unroll 2
  for (std::ptrdiff_t i = 0; i < count; ++i) to[i + moves[i]] = from[i];
}

// The items to sort and a spare buffer of equal size. `result` points to one of the two.
template <class Key>
struct Job {
  Keyed<Key>* items;
  Keyed<Key>* spare;
  Keyed<Key>* result;
  std::int32_t count;

  std::span<const Keyed<Key>> part(Range range) const {
    return {items + range.begin, items + range.end};
  }

  // The job for one range, after the items have been scattered into the spare buffer.
  Job scattered(Range part) const {
    return {spare + part.begin, items + part.begin, result + part.begin, part.size()};
  }
  void leave_as_is() const {
    if (result != items) std::copy_n(items, count, result);
  }
};

template <class Key>
void sort_serial(const Job<Key>& job) {
  if (job.count <= 1) return job.leave_as_is();
  if (job.count <= kLargestCounted) {
    return place_by_counting(job.items, job.result, job.count, job.count);
  }
  const KeyRange<Key> range = range_of(job.items, job.count - 1);
  if (range.ascending) return job.leave_as_is();

  const int bits =
      static_cast<int>(std::bit_width(static_cast<std::uint32_t>(job.count))) - kFewerDigitBits;
  const Digit<Key> digit(
      range, job.count > kLargestCachedSort ? kUncachedDigit : std::min(bits, kWidestDigit));
  std::array<std::int32_t, 1 << kWidestDigit> ends;
  fill_histogram(job.part({0, job.count}), digit, ends);
  std::int32_t fullest = 0;
  for (std::int32_t value = 0; value < digit.values; ++value) {
    fullest = greater(fullest, ends[value]);
  }
#pragma GCC unroll 4
  for (std::int32_t value = 0, sum = 0; value < digit.values; ++value) {
    sum += std::exchange(ends[value], sum);
  }
  (job.count > kLargestCachedSort
       ? scatter<true, Key>
       : scatter<false, Key>)(job.part({0, job.count}), digit, ends, job.spare);
  if (digit.shift == 0) return job.scattered({0, job.count}).leave_as_is();
  if (job.count <= kLongestCountedRun && fullest <= kLargestCounted) {
    return place_by_counting(job.spare, job.result, job.count, fullest);
  }

  // Finish consecutive small buckets in one call, and recurse into large ones.
  Range run{0, 0};
  for (std::int32_t value = 0; run.end < job.count; run.begin = run.end) {
    std::int32_t window = 0;
    for (; value < digit.values; ++value) {
      const std::int32_t size = ends[value] - run.end;
      if (size > kLargestCounted || ends[value] - run.begin > kLongestCountedRun) break;
      window = std::max(window, size);
      run.end = ends[value];
    }
    if (window > 0) {
      place_by_counting(job.spare + run.begin, job.result + run.begin, run.size(), window);
    } else {
      run.end = ends[value++];
      sort_serial(job.scattered(run));
    }
  }
}

// `histograms` has one row per thread.
template <class Key>
void sort_parallel(Team team, const Job<Key>& job, std::int32_t* histograms) {
  if (team.size() == 1) return sort_serial(job);
  const auto leave_as_is = [&](const Job<Key>& sorted) HWY_ATTR {
    if (sorted.result == sorted.items) return;
    team.for_each_part(sorted.count, [&](int /*index*/, Range part) HWY_ATTR {
      std::copy_n(sorted.items + part.begin, part.size(), sorted.result + part.begin);
    });
  };

  std::array<KeyRange<Key>, kMaxThreads> ranges;
  team.for_each_part(job.count - 1, [&](int index, Range part) HWY_ATTR {
    ranges[index] = range_of(job.items + part.begin, part.size());
  });
  KeyRange<Key> range;
  for (const auto& [least, most, ascending] : ranges) {
    range = {std::min(range.least, least), std::max(range.most, most),
             range.ascending && ascending};
  }
  if (range.ascending) return leave_as_is(job);

  const Digit<Key> digit(range, kSharedDigit);
  const auto row = [&](int index) HWY_ATTR {
    return std::span(histograms + (index << kSharedDigit), digit.values);
  };
  team.for_each_part(job.count, [&](int index, Range part) HWY_ATTR {
    fill_histogram(job.part(part), digit, row(index));
  });
  std::array<std::int32_t, (1 << kSharedDigit) + 1> starts{};
  for (int index = 0; index < team.size(); ++index) {
    const std::span own = row(index);
    for (std::int32_t value = 0; value < digit.values; ++value) {
      starts[value + 1] += std::exchange(own[value], starts[value + 1]);
    }
  }
  for (std::int32_t value = 0; value < digit.values; ++value) starts[value + 1] += starts[value];
  team.for_each_part(job.count, [&](int index, Range part) HWY_ATTR {
    const std::span next = row(index);
    for (std::int32_t value = 0; value < digit.values; ++value) next[value] += starts[value];
    scatter<false>(job.part(part), digit, next, job.spare);
  });
  if (digit.shift == 0) return leave_as_is(job.scattered({0, job.count}));

  const auto bucket = [&](std::int32_t i) HWY_ATTR { return Range{starts[i], starts[i + 1]}; };
  team.for_each_job(
      digit.values, job.count, [&](std::int32_t i) HWY_ATTR { return bucket(i).size(); },
      [&](std::int32_t i, Team own) HWY_ATTR {
        sort_parallel(own.for_rows(bucket(i).size()), job.scattered(bucket(i)), histograms);
      });
}

template <class Key>
void sort_keys(Team team, std::span<Keyed<Key>> items, Scratch scratch) {
  static_assert((kMaxThreads << kSharedDigit) * sizeof(std::int32_t) <= 16 * kSmallestSharedStep,
                "the histograms may take 16 bytes of each row's scratch");
  const auto count = static_cast<std::int32_t>(items.size());
  const Job<Key> job{items.data(), scratch.take<Keyed<Key>>(count), items.data(), count};
  sort_parallel(
      team.for_rows(count), job,
      scratch.take<std::int32_t>(count < kSmallestSharedStep ? 0 : team.size() << kSharedDigit));
}

}  // namespace

NMS_INSTANTIATE(sort_keys, std::uint32_t, std::uint64_t);

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {

NMS_EXPORT(sort_keys);

template <class Key>
void sort(Team team, std::span<Keyed<Key>> items, Scratch scratch) {
  NMS_DISPATCH(sort_keys, Key)(team, items, scratch);
}

template void sort(Team, std::span<Keyed<std::uint32_t>>, Scratch);
template void sort(Team, std::span<Keyed<std::uint64_t>>, Scratch);

}  // namespace nms::cpu
#endif
