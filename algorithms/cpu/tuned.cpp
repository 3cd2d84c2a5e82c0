// cpu-tuned: rank each image, split it by class, and decide each group by a grid. A group that is
// small or dense takes blocks of ranks or, if it keeps too many boxes for that, a tree. For the
// other rules, see tuned/policies.cpp. A call on a few rows skips all this. docs/algorithms.md
// describes each path.
// Cost: linear in the boxes, plus kept boxes x their neighbours.
#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "algorithms/algorithm.hpp"
#include "algorithms/arena.hpp"
#include "algorithms/convention.hpp"
#include "algorithms/cpu/tuned/degenerate_boxes.hpp"
#include "algorithms/cpu/tuned/few_rows.hpp"
#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/rows.hpp"
#include "algorithms/cpu/tuned/scalar_picks.hpp"
#include "algorithms/policies/merge.hpp"

namespace nms {
namespace cpu {
namespace {

template <class T>
std::size_t scratch_per_row(const TypedRule<T>& rule) {
  if (!rule.variant.is_plain_greedy()) return kScratchPerRowOfOtherRules<T>;
  return kScratchPerRow<T> + (rule.empty_boxes_conflict ? kDegenerateScratchPerRow : 0);
}

// Each row has a place. An image's places are consecutive, and end up in rank order.
template <class T>
struct Buffers {
  Buffers(Arena& arena, const Shape& shape, const TypedRule<T>& rule)
      : image_ends(arena.take<std::int32_t>(shape.has_images ? shape.count : 1)),
        answer_ends(arena.take<std::int32_t>(shape.has_images ? shape.count : 1)),
        tasks(arena.take<Range>(shape.count / kRowsPerTask + 1)),
        ranked(arena.take<RankedRow<T>>(shape.count)),
        by_image(arena.take<Keyed32>(shape.has_images ? shape.count : 0)),
        by_class(arena.take<Keyed32>(shape.has_classes ? shape.count : 0)),
        kept(arena.take<bool>(shape.count)),
        new_scores(arena.take<T>(rule.variant.decays || rule.variant.merges ? shape.count : 0)),
        new_boxes(arena.take<Box<T>>(rule.variant.merges ? shape.count : 0)),
        search_boxes(arena.take<Box<T>>(rule.variant.takes_corners ? 0 : shape.count)),
        scratch(arena.take<std::byte>(shape.count * scratch_per_row(rule))) {}

  std::int32_t* image_ends;
  std::int32_t* answer_ends;
  Range* tasks;  // Whole groups of the image that the threads share.
  RankedRow<T>* ranked;
  Keyed32* by_image;  // Rows.
  Keyed32* by_class;  // Each image's places.
  bool* kept;
  T* new_scores;  // By row, as are the next two.
  Box<T>* new_boxes;
  Box<T>* search_boxes;
  std::byte* scratch;
};

Range range_ending(const std::int32_t* ends, std::int32_t index) {
  return {index == 0 ? 0 : ends[index - 1], ends[index]};
}

// For a rule under which boxes that lie apart conflict. Only a NaN IoU spares a second box.
template <class T>
void suppress_at_any_distance(const RankedGroup<T>& group, Scratch scratch) {
  auto* const kept = scratch.take<Box<T>>(group.size);
  std::int32_t count = 0;
  for (std::int32_t rank = 0; rank < group.size && count < group.cap; ++rank) {
    const Box<T> box =
        group.repairs_corners ? with_ordered_corners(group.box(rank)) : group.box(rank);
    const auto suppresses = [&](const Box<T>& other) { return group.pair.exceeded_by(other, box); };
    if (std::any_of(kept, kept + count, suppresses)) continue;
    kept[count++] = box;
    group.is_kept(rank) = true;
  }
}

template <class T>
bool suits_grid(const RankedGroup<T>& group, int threads) {
  return group.size > kLargestWithoutGrid && threads <= kMaxThreadsOfGrid &&
         group.size * threads <= kLargestGrid && group.size / kMaxGridRowsPerCap <= group.cap &&
         group.pair.threshold >= kLeastGridThreshold;
}

// A strategy that gives up leaves only right marks, so the next one simply starts again.
template <class T>
void suppress_neighbours(Team team, const RankedGroup<T>& group, Scratch scratch) {
  const int threads = team.running_threads();
  if (suits_grid(group, threads) && suppress_by_grid(group, true, scratch)) return;
  if (!suppress_by_blocks(group, threads, scratch)) suppress_by_tree(team, group, scratch);
}

template <class T>
void suppress_greedily(Team team, const RankedGroup<T>& group, Scratch scratch) {
  if (group.size == 1 || !group.pair.can_be_met()) {
    for (std::int32_t i = 0; i < std::min(group.size, group.cap); ++i) group.is_kept(i) = true;
  } else if (!group.pair.needs_intersection()) {
    suppress_at_any_distance(group, scratch);
  } else {
    suppress_neighbours(team, group, scratch);
  }
}

template <class T>
class Tuned {
 public:
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.host = Arena::bytes_for<Buffers<T>>(shape, rule)};
  }

  static void run(const Call<T>& call) {
    const bool has_degenerate =
        call.rule.variant.is_plain_greedy() && has_degenerate_box(call.rule, call.input);
    if (!has_degenerate && (suppress_few_rows(call) || pick_by_scalar_tests(call))) return;
    Arena arena(call.workspace.host);
    Tuned tuned(call, has_degenerate, arena);
    *call.output.count = 0;
    if (call.input.count == 0 || tuned.group_cap() == 0 || call.rule.top_k == 0) return;
    tuned.find_images();
    tuned.decide_images();
    tuned.write(call.output);
  }

 private:
  Tuned(const Call<T>& call, bool has_degenerate, Arena& arena)
      : input_(call.input),
        rule_(call.rule),
        has_degenerate_box_(has_degenerate),
        owners_(call.output.owners),
        team_(input_.count >= kSmallestSharedCall ? call.workspace.threads : 1),
        buffers_(arena, input_.shape(), rule_) {}

  // No group can place more than max_out rows in the answer either.
  std::int32_t group_cap() const { return std::min(rule_.max_per_class, rule_.max_out); }

  // A lone thread reuses the memory that is in its cache.
  Scratch scratch_at(std::int32_t place) const {
    return Scratch(buffers_.scratch + (team_.size() > 1 ? place : 0) * scratch_per_row(rule_));
  }

  Range places_of(std::int32_t image) const { return range_ending(buffers_.image_ends, image); }

  template <class Work>
  void for_each_image(const Work& work) const {
    team_.for_each_job(
        images_, input_.count, [&](std::int32_t i) { return places_of(i).size(); }, work);
  }

  void find_images() {
    const std::int32_t count = input_.count;
    if (input_.images == nullptr) {
      buffers_.image_ends[images_++] = count;
      return;
    }
    images_ = find_runs(team_, input_.images, count, buffers_.image_ends);
    if (images_ > 0) return;

    rows_by_image_ = buffers_.by_image;
    team_.for_each_part(count, [&](int /*index*/, Range part) {
      for (std::int32_t row = part.begin; row < part.end; ++row) {
        buffers_.by_image[row] = {id_key(input_.images[row]), row};
      }
    });
    sort(team_, std::span(buffers_.by_image, count), scratch_at(0));
    for (std::int32_t first = 0; first < count; first = buffers_.image_ends[images_++]) {
      buffers_.image_ends[images_] = end_of_run(buffers_.by_image, first, count);
    }
  }

  void decide_images() const {
    for_each_image([&](std::int32_t image, Team team) {
      buffers_.answer_ends[image] = decide_image(team, places_of(image));
    });
    std::partial_sum(buffers_.answer_ends, buffers_.answer_ends + images_, buffers_.answer_ends);
  }

  // Returns the length of the image's answer. The rows that reach any score are the first ranks,
  // and their answer begins the whole answer. So with top-k or max-out, a few rows may do.
  std::int32_t decide_image(Team team, Range places) const {
    const ImageRows<T> image{input_, rows_by_image_, places};
    const Scratch scratch = scratch_at(places.begin);
    RankedRow<T>* ranked = buffers_.ranked + places.begin;
    bool* kept = buffers_.kept + places.begin;
    std::fill_n(kept, places.size(), false);  // A row kept in one try stays kept in the next.

    // A try for max-out may well fail, so it is made only on a small share of the rows. A cluster
    // needs all its members.
    const auto worth_trying = [&](double ranks) {
      return !rule_.variant.finds_owners &&
             ranks * kRanksTriedGrowth < std::min(places.size(), rule_.top_k);
    };
    double wanted = kMinRanksTried + kRanksTriedPerKept * rule_.max_out;
    for (double enough = rule_.top_k;;) {
      const bool is_early = worth_trying(wanted);
      const T least = score_reached_by(is_early ? wanted : enough, image, scratch);
      const std::int32_t admitted = with_valid_angles(
          ranked, admit(team.for_rows(places.size()), image, rule_, least, ranked));
      const std::int32_t ranks = std::min(admitted, rule_.top_k);
      if (rule_.ties.higher_row_first) std::reverse(ranked, ranked + admitted);
      sort(team, std::span(ranked, admitted), scratch);
      const bool is_whole = ranks == rule_.top_k || least <= rule_.score_min;
      if (rule_.merging == Merging::sahi) order_ties_by_corners(ranked, admitted);
      if (ranks > 0 && (is_whole || !rule_.variant.finds_owners)) {
        decide_ranks(team, {places.begin, places.begin + ranks}, is_whole ? kAnyScore<T> : least);
      }
      const std::int32_t count = count_kept(team.for_rows(ranks), kept, ranks);
      if (count >= rule_.max_out || is_whole) {
        if (rule_.reorders()) order_by_new_score(ranked, kept, ranks);
        return std::min(count, rule_.max_out);
      }
      wanted *= std::max(kRanksTriedGrowth, 2.0 * rule_.max_out / (count + 1));
      if (!is_early) enough *= kRanksTriedGrowth;
    }
  }

  std::int32_t with_valid_angles(RankedRow<T>* rows, std::int32_t count) const {
    if (input_.angles == nullptr) return count;
    const auto is_invalid = [&](const RankedRow<T>& row) {
      return !is_finite(input_.angles[row.value]);
    };
    return std::remove_if(rows, rows + count, is_invalid) - rows;
  }

  void order_ties_by_corners(RankedRow<T>* ranked, std::int32_t count) const {
    const auto precedes = [&](const RankedRow<T>& a, const RankedRow<T>& b) {
      const int order = compare_corners(input_.boxes[a.value], input_.boxes[b.value]);
      if (order != 0) return order < 0;
      return rule_.ties.higher_row_first ? a.value > b.value : a.value < b.value;
    };
    for (std::int32_t first = 0, end = 0; first < count; first = end) {
      while (end < count && ranked[end].key == ranked[first].key) ++end;
      if (end - first > 1) std::sort(ranked + first, ranked + end, precedes);
    }
  }

  // Moves the kept rows to the front.
  void order_by_new_score(RankedRow<T>* ranked, bool* kept, std::int32_t ranks) const {
    std::int32_t count = 0;
    for (std::int32_t rank = 0; rank < ranks; ++rank) {
      if (!std::exchange(kept[rank], false)) continue;
      ranked[count] = {score_key(buffers_.new_scores[ranked[rank].value]), ranked[rank].value};
      kept[count++] = true;
    }
    std::sort(ranked, ranked + count, [&](const RankedRow<T>& a, const RankedRow<T>& b) {
      return ranks_before_in_image(a.key, rule_.ties.row_at(a.value, input_.count), b.key,
                                   rule_.ties.row_at(b.value, input_.count));
    });
  }

  // False may also mean that to read every row's class would cost more than to sort `ranks` rows.
  bool has_one_class(std::int32_t ranks) const {
    const std::int32_t* classes = input_.classes;
    return classes == nullptr || (input_.count / kClassesReadPerRank <= ranks &&
                                  std::equal(classes + 1, classes + input_.count, classes));
  }

  // `least` is RuleContext's least_score, here and below.
  void decide_ranks(Team team, Range places, T least) const {
    if (has_one_class(places.size())) {
      return decide_group(team, places.size(), places.begin, nullptr, least,
                          scratch_at(places.begin));
    }
    team.for_rows(places.size()).for_each_part(places.size(), [&](int /*index*/, Range part) {
      const std::int32_t* classes = input_.classes;
      const RankedRow<T>* ranked = buffers_.ranked;
      Keyed32* by_class = buffers_.by_class;
      for (std::int32_t i = places.begin + part.begin, end = i + part.size(); i < end; ++i) {
        by_class[i] = {id_key(classes[ranked[i].value]), i};
      }
    });
    sort(team, std::span(buffers_.by_class + places.begin, places.size()),
         scratch_at(places.begin));
    if (team_.size() == 1 || places.size() < 2 * kRowsPerTask)
      return decide_groups({}, places, least);
    if (team.size() == 1) {
      const bool holds_up_others = places.size() > input_.count / team_.size();
      return holds_up_others ? offer_groups(places, least) : decide_groups({}, places, least);
    }

    Range* tasks = buffers_.tasks;
    std::int32_t count = 0;
    for (std::int32_t begin = places.begin; begin < places.end; begin = tasks[count++].end) {
      tasks[count] = {begin, end_of_task(begin, places.end)};
    }
    team.for_each_job(
        count, places.size(), [&](std::int32_t i) { return tasks[i].size(); },
        [&](std::int32_t i, Team own) { decide_groups(own, tasks[i], least); });
  }

  // Where the group ends that holds the last of a task's rows from `first` in by_class.
  std::int32_t end_of_task(std::int32_t first, std::int32_t end) const {
    return end_of_run(buffers_.by_class, std::min(first + kRowsPerTask, end) - 1, end);
  }

  void offer_groups(Range members, T least) const {
    Team::offer((members.size() - 1) / kRowsPerTask + 1, [&](std::int32_t task) {
      const std::int32_t first = members.begin + task * kRowsPerTask;
      const std::int32_t begin = task == 0 ? first : end_of_task(first - kRowsPerTask, members.end);
      decide_groups({}, {begin, end_of_task(first, members.end)}, least);
    });
  }

  // `members` is a range of by_class.
  void decide_groups(Team team, Range members, T least) const {
    const Scratch scratch = scratch_at(members.begin);
    for (std::int32_t begin = members.begin, end = 0; begin < members.end; begin = end) {
      end = end_of_run(buffers_.by_class, begin, members.end);
      decide_group(team, end - begin, 0, buffers_.by_class + begin, least, scratch);
    }
  }

  // The group's places count from `origin`.
  void decide_group(Team whole_team, std::int32_t size, std::int32_t origin, const Keyed32* places,
                    T least, Scratch scratch) const {
    const RankedGroup<T> group{.pair = rule_.pair,
                               .boxes = input_.boxes,
                               .ranked = buffers_.ranked + origin,
                               .kept = buffers_.kept + origin,
                               .places = places,
                               .size = size,
                               .cap = group_cap(),
                               .repairs_corners = rule_.repairs_corners};
    const Team team = whole_team.for_rows(size);
    if (!rule_.variant.is_plain_greedy()) {
      follow_other_rule<T>(team, group,
                           {input_, rule_, buffers_.new_scores, buffers_.new_boxes, owners_,
                            buffers_.search_boxes, least},
                           scratch);
    } else if (has_degenerate_box_) {
      GroupWithDegenerateBoxes(group, rule_, scratch)
          .decide([&](const RankedGroup<T>& ordinary, Scratch rest) {
            suppress_greedily(whole_team.for_rows(ordinary.size), ordinary, rest);
          });
    } else {
      suppress_greedily(team, group, scratch);
    }
  }

  void write(const TypedOutput<T>& output) const {
    for_each_image([&](std::int32_t image, Team team) {
      const Range places = places_of(image);
      const Range answer = range_ending(buffers_.answer_ends, image);
      write_kept(team.for_rows(answer.size()), buffers_.ranked + places.begin,
                 buffers_.kept + places.begin, places.size(), answer.size(),
                 output.rows + answer.begin);
    });
    *output.count = buffers_.answer_ends[images_ - 1];
    const std::span rows(output.rows, *output.count);
    if (output.scores != nullptr)
      std::ranges::transform(rows, output.scores,
                             [&](std::int32_t row) { return buffers_.new_scores[row]; });
    if (output.boxes != nullptr)
      std::ranges::transform(rows, output.boxes,
                             [&](std::int32_t row) { return buffers_.new_boxes[row]; });
    if (owners_ == nullptr) return;
    for (const std::int32_t row : rows) owners_[row] = row;
    for (std::int32_t row = 0; row < input_.count; ++row) disown_if_unlisted(owners_, row);
  }

  BoxInput<T> input_;
  TypedRule<T> rule_;
  bool has_degenerate_box_;
  std::int32_t* owners_;
  Team team_;
  Buffers<T> buffers_;
  std::int32_t images_ = 0;
  const Keyed32* rows_by_image_ = nullptr;  // Null if the rows came in that order.
};

}  // namespace
}  // namespace cpu

Method cpu_tuned() { return make_method<cpu::Tuned>(); }

}  // namespace nms
