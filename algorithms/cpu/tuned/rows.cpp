// Most of these passes are plain loops, which the compiler vectorises for each SIMD target.
#include "algorithms/cpu/tuned/rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "algorithms/cpu/tuned/dispatch.hpp"
#include "algorithms/cpu/tuned/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/cpu/tuned/rows.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/cpu/tuned/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {
namespace {

template <class T>
bool all_finite(const Box<T>* boxes, Range rows) {
  using Bits = typename Scalar<T>::Bits;
  const auto* values = reinterpret_cast<const T*>(boxes + rows.begin);
  Bits largest = 0;  // Without the sign, infinities and NaNs have the largest bit patterns.
  for (std::int32_t i = 0; i < 4 * rows.size(); ++i) {
    largest = greater<Bits>(largest, copy_bits<Bits>(values[i]) << 1);
  }
  return is_finite(copy_bits<T>(largest >> 1));
}

// Fast path: without a filter nearly every call admits all rows, and needs no compaction.
template <class T>
bool admit_all(const BoxInput<T>& input, const TypedRule<T> rule, Range rows, RankedRow<T>* to) {
  const T* scores = input.scores + rows.begin;
  std::int32_t count = 0;
  for (std::int32_t i = 0; i < rows.size(); ++i) count += rule.admits({}, scores[i]) ? 1 : 0;
  if (count < rows.size() || !all_finite(input.boxes, rows)) return false;
  // The compiler interleaves two vectors only if they have one type, so a row is stored as a key.
  static_assert(std::endian::native == std::endian::little);
  auto* words = reinterpret_cast<ScoreKey<T>*>(to);
  for (std::int32_t i = 0; i < rows.size(); ++i, words += 2) {
    const ScoreKey<T> key = score_key(scores[i]);
    const ScoreKey<T> row = rows.begin + i;
    std::memcpy(words, &key, sizeof key);
    std::memcpy(words + 1, &row, sizeof row);
  }
  return true;
}

template <class T>
std::int32_t admit_part(const ImageRows<T> image, const TypedRule<T> rule, T least_score,
                        RankedRow<T>* to) {
  const auto& [input, order, places] = image;
  if (order == nullptr && least_score == kAnyScore<T> && admit_all(input, rule, places, to)) {
    return places.size();
  }
  const T least = greater(least_score, rule.score_min);
  const T* scores = input.scores;
  std::int32_t count = 0;
  const auto add = [&](std::int32_t row) HWY_ATTR {
    const T score = scores[row];
    to[count] = {score_key(score), row};
    count += rule.admits(image.input.boxes[row], score) ? 1 : 0;
  };
  std::int32_t place = places.begin;
  for (constexpr int kStretch = 64; order == nullptr && place + kStretch <= places.end;
       place += kStretch) {
    std::uint64_t left = bits_where<T, kStretch>([&](auto d, std::size_t i) HWY_ATTR {
      return hn::Ge(hn::LoadU(d, scores + place + i), hn::Set(d, least));
    });
    for (; left != 0; left &= left - 1) add(place + std::countr_zero(left));
  }
  for (; place < places.end; ++place) {
    if (scores[image.row(place)] >= least) add(image.row(place));
  }
  return count;
}

}  // namespace

NMS_INSTANTIATE(admit_part, float, double);

// Writes i + 1 wherever ids[i + 1] > ids[i]. Returns the count, or -1 if the ids ever decrease.
std::int32_t find_changes(const std::int32_t* ids, Range part, std::int32_t* changes) {
  constexpr std::int32_t kStretch = 64;
  std::int32_t count = 0;
  for (std::int32_t first = part.begin; first < part.end; first += kStretch) {
    if (first + kStretch <= part.end) {
      std::int32_t differing = 0;
      for (std::int32_t i = 1; i <= kStretch; ++i) differing |= ids[first + i] ^ ids[first];
      if (differing == 0) continue;
    }
    for (std::int32_t i = first; i < std::min(first + kStretch, part.end); ++i) {
      if (ids[i] > ids[i + 1]) return -1;
      if (ids[i] < ids[i + 1]) changes[count++] = i + 1;
    }
  }
  return count;
}

std::int32_t count_part(const bool* kept, Range part) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(kept);
  std::int32_t count = 0;
  for (std::int32_t i = part.begin; i < part.end; ++i) count += bytes[i];
  return count;
}

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nms::cpu {
namespace {

NMS_EXPORT(admit_part);
HWY_EXPORT(find_changes);
HWY_EXPORT(count_part);

// Parallel stream compaction. select(part, to) writes at most part.size() items and returns their
// count. If any part returns -1, so does this function.
template <class Item, class Select>
std::int32_t select_in_parts(Team team, std::int32_t count, Item* to, const Select& select) {
  if (team.size() == 1) return select(Range{0, count}, to);
  std::array<std::int32_t, kMaxThreads> counts{};
  team.for_each_part(count,
                     [&](int index, Range part) { counts[index] = select(part, to + part.begin); });
  std::int32_t selected = 0;
  for (int index = 0; index < team.size(); selected += counts[index++]) {
    if (counts[index] < 0) return -1;
    const std::int32_t begin = team.part(index, count).begin;
    if (begin != selected) std::copy_n(to + begin, counts[index], to + selected);
  }
  return selected;
}

// Prefix sums of the number of kept rows in each thread's part. The last entry is the total.
auto kept_before_parts(Team team, const bool* kept, std::int32_t places) {
  std::array<std::int32_t, kMaxThreads + 1> starts{};
  team.for_each_part(places, [&](int index, Range part) {
    starts[index + 1] = HWY_DYNAMIC_DISPATCH(count_part)(kept, part);
  });
  std::partial_sum(starts.begin(), starts.begin() + team.size() + 1, starts.begin());
  return starts;
}

template <class Key>
void write_part(const Keyed<Key>* ranked, const bool* kept, std::size_t place, Range wanted,
                std::int32_t* rows) {
  for (std::ptrdiff_t next = wanted.begin; next < wanted.end; ++place) {
    rows[next] = ranked[place].value;
    next += static_cast<int>(kept[place]);
  }
}

}  // namespace

std::int32_t find_runs(Team team, const std::int32_t* ids, std::int32_t count, std::int32_t* ends) {
  const std::int32_t changes =
      select_in_parts(team, count - 1, ends, [&](Range part, std::int32_t* to) {
        return HWY_DYNAMIC_DISPATCH(find_changes)(ids, part, to);
      });
  if (changes >= 0) ends[changes] = count;
  return changes + 1;
}

template <class T>
T score_reached_by(double wanted, const ImageRows<T>& image, Scratch scratch) {
  const std::int32_t rows = image.places.size();
  if (wanted >= kLargestSelectedShare * rows) return kAnyScore<T>;
  const std::int32_t count = std::min(rows / kRowsPerSample, kMaxSamples);
  // Two standard deviations beyond the expected index, so that a second try is rare.
  const double expected = wanted * count / rows;
  const double index = expected + 2 * std::sqrt(expected) + 1;
  if (index >= kLargestSelectedShare * count) return kAnyScore<T>;

  const std::span samples(scratch.take<RankedRow<T>>(count), count);
  const std::int32_t stride = rows / count;
  for (std::int32_t i = 0; i < count; ++i) {
    // Jitter the samples: a fixed stride could line up with the anchors or the classes.
    const std::int32_t row = image.row(image.places.begin + i * stride + mix_bits(i) % stride);
    const T score = image.input.scores[row];
    samples[i] = {std::isnan(score) ? kLastScoreKey<T> : score_key(score), row};
  }
  sort(Team(), samples, scratch);
  const T score = image.input.scores[samples[static_cast<std::size_t>(index)].value];
  return std::isnan(score) ? kAnyScore<T> : score;
}

template <class T>
std::int32_t admit(Team team, const ImageRows<T>& image, const TypedRule<T>& rule, T least_score,
                   RankedRow<T>* to) {
  return select_in_parts(team, image.places.size(), to, [&](Range part, RankedRow<T>* own) {
    ImageRows<T> rows = image;
    rows.places = {image.places.begin + part.begin, image.places.begin + part.end};
    return NMS_DISPATCH(admit_part, T)(rows, rule, least_score, own);
  });
}

std::int32_t count_kept(Team team, const bool* kept, std::int32_t places) {
  if (team.size() == 1) return HWY_DYNAMIC_DISPATCH(count_part)(kept, {0, places});
  return kept_before_parts(team, kept, places)[team.size()];
}

template <class Key>
void write_kept(Team team, const Keyed<Key>* ranked, const bool* kept, std::int32_t places,
                std::int32_t wanted, std::int32_t* rows) {
  if (team.size() == 1) return write_part(ranked, kept, 0, {0, wanted}, rows);
  const auto starts = kept_before_parts(team, kept, places);
  team.for_each_part(places, [&](int index, Range part) {
    write_part(ranked, kept, part.begin, {starts[index], std::min(starts[index + 1], wanted)},
               rows);
  });
}

template float score_reached_by(double, const ImageRows<float>&, Scratch);
template std::int32_t admit(Team, const ImageRows<float>&, const TypedRule<float>&, float,
                            RankedRow<float>*);
template double score_reached_by(double, const ImageRows<double>&, Scratch);
template std::int32_t admit(Team, const ImageRows<double>&, const TypedRule<double>&, double,
                            RankedRow<double>*);
template void write_kept(Team, const RankedRow<float>*, const bool*, std::int32_t, std::int32_t,
                         std::int32_t*);
template void write_kept(Team, const RankedRow<double>*, const bool*, std::int32_t, std::int32_t,
                         std::int32_t*);

}  // namespace nms::cpu
#endif
