// Ports that are wrong on purpose, each in a way that has been seen in public.
#include <algorithm>
#include <map>
#include <memory>

#include "harness/conformance/conformance.hpp"
#include "tests/checker/port_overlap.hpp"

namespace nms::test {
namespace {

using harness::kUnnamedFault;
using Ports = std::vector<FaultyPort>;
using Spoil = std::function<void(Port&)>;
using Conflict = Port::Conflict;

template <class Stage, class Faulty>
Spoil with(Stage Port::*stage, Faulty faulty) {
  return [=](Port& port) { port.*stage = faulty; };
}

template <class Test>
Spoil testing(Test test, float pad = 0) {
  return with(&Port::overlap, [=](const Detection& a, const Detection& b, double threshold) {
    return test(Pair(a, b, pad), static_cast<float>(threshold));
  });
}

template <class Change>
Spoil reading(Change change) {
  return with(&Port::prepare,
              [=](Detections& all) { std::for_each(all.begin(), all.end(), change); });
}

template <class Key>
Spoil sorting_by(Key key) {
  return with(&Port::sort, [=](Detections& all) {
    std::stable_sort(all.begin(), all.end(), [&](const Detection& a, const Detection& b) {
      return std::pair(a.image, key(a)) < std::pair(b.image, key(b));
    });
  });
}

template <class Change>
Spoil listing(Change change) {
  return with(&Port::list, [=](const Detections& sorted, const Rows& places) {
    Rows rows = Port().list(sorted, places);
    change(rows, sorted);
    return rows;
  });
}

Spoil all_of(const std::vector<Spoil>& spoils) {
  return [=](Port& port) {
    for (const Spoil& spoil : spoils) spoil(port);
  };
}

const Spoil kIgnoreClasses = with(
    &Port::same_group, [](const Detection& a, const Detection& b) { return a.image == b.image; });
const Spoil kHigherRowFirst = sorting_by([](auto& one) { return std::pair(-one.score, -one.row); });

bool at_least(const Pair& pair, float threshold) { return pair.iou() >= threshold; }
bool above(const Pair& pair, float threshold) { return pair.iou() > threshold; }

bool above_in_half(const Pair& pair, float threshold) {
  const auto area = [](Pair::Size size) {
    return as_half(as_half(size.width) * as_half(size.height));
  };
  const float united = as_half(as_half(area(pair.first) + area(pair.second)) - area(pair.shared));
  return as_half(area(pair.shared) / united) > as_half(threshold);
}

Ports faulty_pair_tests() {
  const auto fused = [](const Pair& pair, float threshold) {
    const float sum = std::fma(pair.second.width, pair.second.height, pair.first.area());
    return pair.shared.area() / (sum - pair.shared.area()) > threshold;
  };
  const auto unclamped = [](const Pair& pair, float threshold) {
    const float shared = pair.unclamped.area();
    return shared / (pair.first.area() + pair.second.area() - shared) > threshold;
  };
  const auto store_halves = [](Detection& one) {
    for (float& corner : one.box) corner = as_half(corner);
    one.score = as_half(one.score);
  };
  return {{"at the threshold", {">="}, 2, testing(at_least)},
          {"pixel sides", {"+1"}, 2, testing(above, 1)},
          {"wide threshold",
           {"double threshold"},
           2,
           with(&Port::overlap, [](auto& a, auto& b, double t) { return Pair(a, b).iou() > t; })},
          {"fused union", {"fused multiply-add"}, 2, testing(fused)},
          {"half precision", {"fp16"}, 2, all_of({reading(store_halves), testing(above_in_half)})},
          {"guarded division", {"epsilon"}, 2, testing([](const Pair& pair, float t) {
             return pair.shared.area() / (pair.united() + 1e-6F) > t;
           })},
          {"over the minimum", {"smaller area"}, 2, testing([](const Pair& pair, float t) {
             return pair.shared.area() / std::min(pair.first.area(), pair.second.area()) > t;
           })},
          {"over the lower box", {"own area"}, 2, testing([](const Pair& pair, float t) {
             return pair.shared.area() / pair.second.area() > t;
           })},
          {"never suppresses",
           {"nothing was suppressed"},
           2,
           testing([](const Pair& /*pair*/, float /*t*/) { return false; })},
          {"unclamped", {"no clamp"}, 2, testing(unclamped)},
          {"keeps what is at most", {"NaN suppresses"}, 2, testing([](const Pair& pair, float t) {
             return !(pair.iou() <= t);
           })},
          {"bare product", {"overlap formula"}, 2, testing([](const Pair& pair, float t) {
             return pair.shared.area() > t * pair.united();
           })},
          {"built-in threshold",
           {"threshold ignored"},
           2,
           testing([](const Pair& pair, float /*threshold*/) { return pair.iou() > 0.33F; })},
          {"three conventions",
           {">=", "+1", "tie order"},
           3,
           all_of({testing(at_least, 1), kHigherRowFirst})}};
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a std::function.

void shift_by_class(Detections& all) {
  std::map<std::int32_t, float> largest;
  for (const Detection& one : all) {
    float& most = largest.try_emplace(one.image, -INFINITY).first->second;
    most = std::max(most, *std::max_element(one.box.begin(), one.box.end()));
  }
  for (Detection& one : all) {
    for (float& corner : one.box)
      corner += static_cast<float>(one.label) * (largest[one.image] + 1);
  }
}

template <class Drops>
Spoil dropping(Drops drops) {
  return with(&Port::prepare, [=](Detections& all) { std::erase_if(all, drops); });
}

Ports faulty_inputs() {
  const auto as_sizes = [](Detection& one) {
    one.box[2] += one.box[0];
    one.box[3] += one.box[1];
  };
  const auto truncate = [](Detection& one) {
    for (float& corner : one.box) corner = std::trunc(corner);
  };
  return {{"shifted classes",
           {"class offsets"},
           3,
           all_of({with(&Port::prepare, shift_by_class), kIgnoreClasses})},
          {"one class", {"classes ignored"}, 2, kIgnoreClasses},
          {"byte classes", {kUnnamedFault}, 2, reading([](Detection& one) { one.label &= 255; })},
          {"corners as sizes", {"xywh mix-up"}, 2, reading(as_sizes)},
          {"integer boxes", {kUnnamedFault}, 2, reading(truncate)},
          {"dead at zero", {"magic score"}, 1, dropping([](auto& one) { return one.score == 0; })},
          {"built-in filter", {"score filter"}, 1, dropping([](auto& one) {
             return one.score <= 0.05F;
           })}};
}

Ports faulty_sorts() {
  const auto scrambled = [](auto& one) {
    return std::pair(-one.score, (one.row + 1) * 2654435761U);
  };
  const auto by_bits = [](auto& one) { return std::pair(-one.score, std::signbit(one.score)); };
  const auto best_5000 = [](Detections& all) {
    Port().sort(all);
    std::map<std::int32_t, int> seen;
    std::erase_if(all, [&](const Detection& one) { return ++seen[one.image] > 5000; });
  };
  return {{"reversed argsort", {"tie order"}, 2, kHigherRowFirst},
          {"unstable sort", {harness::kLooseTies}, 3, sorting_by(scrambled)},
          {"ascending", {"wrong sort"}, 2, sorting_by([](auto& one) { return one.score; })},
          {"raw bits", {"signed zero"}, 2, sorting_by(by_bits)},
          {"best 5,000", {"top-k cap"}, 0, with(&Port::sort, best_5000)}};
}

Rows places_where(const std::vector<bool>& is_dead, bool wanted) {
  Rows places;
  for (std::int32_t place = 0; place < std::ssize(is_dead); ++place) {
    if (is_dead[place] == wanted) places.push_back(place);
  }
  return places;
}

Rows select_fast(const Detections& sorted, const Conflict& conflict) {
  std::vector<bool> is_dead;
  for (auto one = sorted.begin(); one != sorted.end(); ++one) {
    is_dead.push_back(
        std::any_of(sorted.begin(), one, [&](auto& by) { return conflict(by, *one); }));
  }
  return places_where(is_dead, false);
}

// The index of a mask word wraps at 16 bits instead of 32, so late rows land on early ones.
Rows select_by_wrapping_mask(const Detections& sorted, const Conflict& conflict) {
  const std::size_t count = sorted.size();
  const std::size_t words = (count + 63) / 64;
  const auto index_of = [&](std::size_t place, std::size_t later) {
    return static_cast<std::uint16_t>(place * words + later / 64);
  };
  std::vector<std::size_t> last_writer(1 << 16);
  for (std::size_t word = 0; word < count * words; ++word) last_writer[word % (1 << 16)] = word;
  std::vector<bool> is_dead(count);
  for (std::size_t place = 0; place < count; ++place) {
    for (std::size_t later = place + 1; later < count && !is_dead[place]; ++later) {
      const std::size_t word = last_writer[index_of(place, later)];
      const std::size_t by = word / words;
      const std::size_t target = word % words * 64 + later % 64;
      if (by < target && target < count && conflict(sorted[by], sorted[target]))
        is_dead[later] = true;
    }
  }
  return places_where(is_dead, false);
}

// Each block of 1,024 boxes runs ahead of the one before, and takes its last box for alive.
Rows select_without_grid_barrier(const Detections& sorted, const Conflict& conflict) {
  constexpr std::size_t kBlock = 1024;
  std::vector<bool> is_dead(sorted.size());
  for (std::size_t place = 0; place < sorted.size(); ++place) {
    if (is_dead[place] && place % kBlock != kBlock - 1) continue;
    for (std::size_t later = place + 1; later < sorted.size(); ++later) {
      if (conflict(sorted[place], sorted[later])) is_dead[later] = true;
    }
  }
  return places_where(is_dead, false);
}

// The boxes' pointer is not moved on, so later images are decided on the first image's boxes.
Rows select_on_first_image(const Detections& sorted, const Conflict& conflict) {
  Detections seen = sorted;
  for (std::size_t place = 0, start = 0; place < sorted.size(); ++place) {
    if (sorted[place].image != sorted[start].image) start = place;
    seen[place].box = sorted[place - start].box;
  }
  return Port().select(seen, conflict);
}

Rows select_until_alone(const Detections& sorted, const Conflict& conflict) {
  std::vector<bool> is_dead(sorted.size());
  for (std::size_t place = 0; place < sorted.size(); ++place) {
    if (is_dead[place]) continue;
    bool is_alone = true;
    for (std::size_t later = place + 1; later < sorted.size(); ++later) {
      if (!conflict(sorted[place], sorted[later])) continue;
      is_dead[later] = true;
      is_alone = false;
    }
    if (is_alone) break;
  }
  return places_where(is_dead, false);
}

void race_every_third_call(Port& port) {
  port.select = [calls = std::make_shared<int>()](const Detections& sorted,
                                                  const Conflict& conflict) {
    return ++*calls % 3 == 0 ? select_without_grid_barrier(sorted, conflict)
                             : Port().select(sorted, conflict);
  };
}

Ports faulty_selections() {
  const auto any_image = [](const Detection& a, const Detection& b) { return a.label == b.label; };
  return {
      {"all pairs", {"Fast NMS"}, 3, with(&Port::select, select_fast)},
      {"mask overflow", {kUnnamedFault}, 0, with(&Port::select, select_by_wrapping_mask)},
      {"one-block barrier", {kUnnamedFault}, 0, with(&Port::select, select_without_grid_barrier)},
      {"one-block barrier at times", {harness::kRace}, 0, race_every_third_call},
      {"second image", {kUnnamedFault}, 3, with(&Port::select, select_on_first_image)},
      {"into the next image", {"images leak"}, 2, with(&Port::same_group, any_image)},
      {"early exit", {kUnnamedFault}, 3, with(&Port::select, select_until_alone)}};
}

Ports faulty_lists() {
  const auto pad_with_dead = [](const Detections& sorted, Rows places) {
    std::vector<bool> is_dead(sorted.size(), true);
    for (const std::int32_t place : places) is_dead[place] = false;
    for (const std::int32_t place : places_where(is_dead, true)) {
      if (places.size() < 1000) places.push_back(place);
    }
    return Port().list(sorted, places);
  };
  const auto from_one = [](Rows& rows, auto& /*sorted*/) {
    for (std::int32_t& row : rows) ++row;
  };
  const auto best_300 = [](const Detections& sorted, Rows places) {
    std::map<std::int32_t, int> seen;
    std::erase_if(places, [&](std::int32_t place) { return ++seen[sorted[place].image] > 300; });
    return Port().list(sorted, places);
  };
  const auto within_class = [](const Detections& sorted, Rows places) {
    for (std::int32_t& entry : places) {
      const Detection& kept = sorted[entry];
      entry = static_cast<std::int32_t>(std::count_if(sorted.begin(), sorted.end(), [&](auto& one) {
        return one.image == kept.image && one.label == kept.label && one.row < kept.row;
      }));
    }
    return places;
  };
  return {{"masked by class", {"subset positions"}, 2, with(&Port::list, within_class)},
          {"no way back",
           {"sorted positions"},
           2,
           with(&Port::list, [](auto& /*sorted*/, Rows places) { return places; })},
          {"one-based", {"counting from 1"}, 1, listing(from_one)},
          {"from a mask", {"output order"}, 2, listing([](Rows& rows, auto& /*sorted*/) {
             std::sort(rows.begin(), rows.end());
           })},
          {"padded with the dead", {"padding"}, 2, with(&Port::list, pad_with_dead)},
          {"padded with -1", {"padding"}, 2, listing([](Rows& rows, auto& sorted) {
             rows.resize(sorted.size(), -1);
           })},
          {"best 300", {"output cap"}, 0, with(&Port::list, best_300)}};
}

}  // namespace

const std::vector<FaultyPort>& faulty_ports() {
  static const Ports ports = [] {
    Ports all;
    for (const Ports& some : {faulty_pair_tests(), faulty_inputs(), faulty_sorts(),
                              faulty_selections(), faulty_lists()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  return ports;
}

}  // namespace nms::test
