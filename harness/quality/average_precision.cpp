#include "harness/quality/average_precision.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

namespace nms::harness {
namespace {

constexpr int kThresholds = 10;
constexpr int kIou75 = 5;
constexpr int kRecallPoints = 101;
constexpr std::size_t kMaxDetections = 100;  // Of one image and category.

// Rounded as numpy.linspace does, since a recall often equals a point exactly.
double evenly_spaced(double first, double last, int count, int index) {
  return index == count - 1 ? last : index * ((last - first) / (count - 1)) + first;
}

enum class Verdict : char { hit, miss, ignored };

struct Judged {
  double score;
  std::array<Verdict, kThresholds> verdicts{};
};

// IoU. For a crowd annotation, COCO divides by the detection's area instead of the union.
double overlap(const Detection& found, const Annotation& object) {
  const double w = std::min(found.box.x2, object.box.x2) - std::max(found.box.x1, object.box.x1);
  const double h = std::min(found.box.y2, object.box.y2) - std::max(found.box.y1, object.box.y1);
  if (w <= 0 || h <= 0) return 0;
  return w * h / (object.is_crowd ? found.box_area : found.box_area + object.box_area - w * h);
}

// Matches a detection to the unmatched object that it overlaps most; the last one wins a tie.
// Ignored objects are matched only if no other is, and must come last in `objects`.
Verdict claim(const Detection& found, std::span<const Annotation> objects,
              std::span<const double> overlaps, double threshold, std::vector<bool>& taken) {
  const Annotation* best = nullptr;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    if (best != nullptr && !best->is_ignored && objects[i].is_ignored) break;
    if (taken[i] || overlaps[i] < threshold) continue;
    best = &objects[i];
    threshold = overlaps[i];
  }
  if (best != nullptr) {
    taken[best - objects.data()] = !best->is_crowd;
    return best->is_ignored ? Verdict::ignored : Verdict::hit;
  }
  return is_scored_area(found.box_area) ? Verdict::miss : Verdict::ignored;
}

void judge_image(std::span<const Annotation> objects, std::span<const Detection> best_first,
                 std::vector<Judged>& judged) {
  std::array<std::vector<bool>, kThresholds> taken;
  taken.fill(std::vector<bool>(objects.size()));
  std::vector<double> overlaps(objects.size());
  for (const Detection& found : best_first.first(std::min(best_first.size(), kMaxDetections))) {
    for (std::size_t i = 0; i < objects.size(); ++i) overlaps[i] = overlap(found, objects[i]);
    Judged& one = judged.emplace_back(Judged{found.score});
    for (int t = 0; t < kThresholds; ++t) {
      one.verdicts[t] =
          claim(found, objects, overlaps, evenly_spaced(0.5, 0.95, kThresholds, t), taken[t]);
    }
  }
}

// The part of a sorted list in which `member` has this value.
template <class Item>
std::span<const Item> with(std::span<const Item> items, std::int32_t Instance::*member,
                           std::int32_t value) {
  const auto first = std::partition_point(items.begin(), items.end(),
                                          [&](const Item& item) { return item.*member < value; });
  return {first, std::partition_point(first, items.end(),
                                      [&](const Item& item) { return item.*member == value; })};
}

// Returns the matched detections by descending score.
std::vector<Judged> judge_category(std::span<const Annotation> objects,
                                   std::span<const Detection> detections) {
  std::vector<Judged> judged;
  while (!detections.empty()) {
    const std::int32_t image = detections[0].image;
    const auto own = with(detections, &Instance::image, image);
    judge_image(with(objects, &Instance::image, image), own, judged);
    detections = detections.subspan(own.size());
  }
  std::stable_sort(judged.begin(), judged.end(),
                   [](const Judged& one, const Judged& other) { return one.score > other.score; });
  return judged;
}

struct Figures {
  double ap = 0;
  double recall = 0;
};

Figures figures_at(int threshold, const std::vector<Judged>& best_first, double wanted) {
  std::vector<double> precisions;  // At each hit.
  double counted = 0;
  for (const Judged& one : best_first) {
    if (one.verdicts[threshold] != Verdict::ignored) ++counted;
    if (one.verdicts[threshold] == Verdict::hit)
      precisions.push_back(static_cast<double>(precisions.size() + 1) / counted);
  }
  Figures figures{.recall = static_cast<double>(precisions.size()) / wanted};
  double best = 0;  // At this recall or a higher one.
  for (int point = kRecallPoints - 1; point >= 0; --point) {
    const double recall = evenly_spaced(0, 1, kRecallPoints, point);
    while (!precisions.empty() && static_cast<double>(precisions.size()) / wanted >= recall) {
      best = std::max(best, precisions.back());
      precisions.pop_back();
    }
    figures.ap += best;
  }
  figures.ap /= kRecallPoints;
  return figures;
}

}  // namespace

reports::Quality evaluate(std::vector<Annotation> objects, std::vector<Detection> detections) {
  std::stable_sort(objects.begin(), objects.end(), [](const auto& one, const auto& other) {
    return std::tie(one.category, one.image, one.is_ignored) <
           std::tie(other.category, other.image, other.is_ignored);
  });
  std::stable_sort(detections.begin(), detections.end(), [](const auto& one, const auto& other) {
    return std::tie(one.category, one.image, other.score) <
           std::tie(other.category, other.image, one.score);
  });
  reports::Quality sums;
  int categories = 0;
  for (std::int32_t category = 0; category <= objects.back().category; ++category) {
    const auto own = with<Annotation>(objects, &Instance::category, category);
    const auto wanted = std::ranges::count(own, false, &Annotation::is_ignored);
    if (wanted == 0) continue;
    ++categories;
    const auto judged =
        judge_category(own, with<Detection>(detections, &Instance::category, category));
    for (int t = 0; t < kThresholds; ++t) {
      const auto [ap, recall] = figures_at(t, judged, static_cast<double>(wanted));
      sums.ap += ap;
      sums.recall += recall;
      if (t == 0) sums.ap50 += ap;
      if (t == kIou75) sums.ap75 += ap;
    }
  }
  return {sums.ap / kThresholds / categories, sums.ap50 / categories, sums.ap75 / categories,
          sums.recall / kThresholds / categories};
}

}  // namespace nms::harness
