// cpu-tuned: rank each image, split it by class, and decide each group by blocks of ranks or, if
// it keeps too many boxes for that, by a tree. docs/algorithms.md describes both.
// Cost: linear in the boxes, plus kept boxes x their neighbours.
#include <algorithm>
#include <atomic>
#include <span>

#include "algorithms/algorithm.hpp"
#include "algorithms/arena.hpp"
#include "algorithms/cpu/tuned/group.hpp"
#include "algorithms/cpu/tuned/rows.hpp"

namespace nms {
namespace cpu {
namespace {

struct Image {
  Range places;           // One for each of its rows.
  std::int32_t admitted;  // The first places hold these,
  std::int32_t tried;     // and this many of them are ranked and decided.
  std::int32_t to_try;
  std::int32_t kept;
  std::int32_t output;  // Where its answer starts.

  bool is_open() const { return tried < to_try; }
};

template <class T>
struct Buffers {
  Buffers(Arena& arena, const Shape& shape)
      : images(arena.take<Image>(most_images(shape))),
        tasks(arena.take<Range>(most_images(shape) + 2 * (shape.count / kRowsPerTask))),
        ranked(arena.take<RankedRow<T>>(shape.count)),
        by_id(arena.take<Keyed32>(shape.has_classes || shape.has_images ? shape.count : 0)),
        kept(arena.take<bool>(shape.count)),
        scratch(arena.take<std::byte>(shape.count * kScratchPerRow<T>)) {}

  static std::int32_t most_images(const Shape& shape) { return shape.has_images ? shape.count : 1; }

  Image* images;
  Range* tasks;  // Whole groups of one image.
  RankedRow<T>* ranked;
  Keyed32* by_id;  // First rows by image, then each image's places by class.
  bool* kept;
  std::byte* scratch;
};

template <class T>
class Tuned {
 public:
  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& /*rule*/) {
    return {.host = Arena::bytes_for<Buffers<T>>(shape)};
  }

  static void run(const Call<T>& call) {
    Arena arena(call.workspace.host);
    Tuned tuned(call, arena);
    *call.output.count = 0;
    if (call.input.count == 0 || tuned.group_cap() == 0) return;
    tuned.find_images();
    tuned.decide();
    tuned.write(call.output);
  }

 private:
  Tuned(const Call<T>& call, Arena& arena)
      : input_(call.input),
        rule_(call.rule),
        team_(input_.count >= kSmallestSharedCall ? call.workspace.threads : 1),
        buffers_(arena, input_.shape()) {}

  // No group can place more than max_out rows in the answer either.
  std::int32_t group_cap() const { return std::min(rule_.max_per_class, rule_.max_out); }

  // A lone thread reuses the memory that is in its cache.
  Scratch scratch_at(std::int32_t place) const {
    return Scratch(buffers_.scratch + (team_.size() > 1 ? place : 0) * kScratchPerRow<T>);
  }

  template <class Work>
  void for_each_image(const Work& work) const {
    team_.for_each_job(
        std::ssize(images_), input_.count, [&](std::int32_t i) { return images_[i].places.size(); },
        [&](std::int32_t i, Team team) { work(images_[i], team); });
  }

  void find_images() {
    const std::int32_t count = input_.count;
    if (input_.images != nullptr && !ascends(team_, input_.images, count)) {
      team_.for_each_part(count, [&](int /*index*/, Range part) {
        for (std::int32_t row = part.begin; row < part.end; ++row) {
          buffers_.by_id[row] = {id_key(input_.images[row]), row};
        }
      });
      sort(team_, std::span(buffers_.by_id, count), scratch_at(0));
      rows_by_image_ = buffers_.by_id;
    }
    const auto image_at = [&](std::int32_t place) {
      return rows_by_image_ != nullptr ? rows_by_image_[place].key : id_key(input_.images[place]);
    };
    Image* image = buffers_.images;
    for (std::int32_t begin = 0; begin < count; begin = image++->places.end) {
      *image = {};
      image->places = {begin,
                       input_.images != nullptr ? end_of_run(begin, count, image_at) : count};
    }
    images_ = {buffers_.images, image};
  }

  // The answer for an image's best ranks begins its whole answer, so with max-out a few may do.
  void decide() {
    for (bool first_round = true, open = true; open; first_round = false) {
      task_count_ = 0;
      for_each_image([&](Image& image, Team team) {
        if (first_round) admit_rows(image, team);
        if (image.is_open()) rank(image, team);
      });
      const Range* tasks = buffers_.tasks;
      team_.for_each_job(
          task_count_, input_.count, [&](std::int32_t i) { return tasks[i].size(); },
          [&](std::int32_t i, Team team) { suppress(tasks[i], team); });
      for_each_image([&](Image& image, Team team) {
        if (image.is_open()) review(image, team);
      });
      open = std::any_of(images_.begin(), images_.end(), std::mem_fn(&Image::is_open));
    }
  }

  void admit_rows(Image& image, Team team) const {
    image.admitted = admit(team, input_, rule_, rows_by_image_, image.places,
                           buffers_.ranked + image.places.begin);
    plan(image, kFewestRanksTried + 3.0 * rule_.max_out);
  }

  // A try that fails is wasted, so none takes more than a small share of the ranks, short of all.
  void plan(Image& image, double ranks) const {
    const std::int32_t all = std::min(image.admitted, rule_.top_k);
    image.to_try = ranks * kRanksTriedGrowth > all ? all : static_cast<std::int32_t>(ranks);
  }

  void review(Image& image, Team team) const {
    std::atomic<std::int32_t> kept = 0;
    team.for_each_part(image.to_try, [&](int /*index*/, Range part) {
      kept += count_kept(buffers_.kept + image.places.begin, part);
    });
    image.tried = image.to_try;
    image.kept = std::min<std::int32_t>(kept, rule_.max_out);
    if (image.kept == rule_.max_out) return;
    plan(image, image.tried * std::max(1.0 * kRanksTriedGrowth, 2.0 * rule_.max_out / image.kept));
  }

  void rank(const Image& image, Team team) {
    const Range places{image.places.begin, image.places.begin + image.to_try};
    const Scratch scratch = scratch_at(places.begin);
    RankedRow<T>* ranked = buffers_.ranked + places.begin;
    sort(team, std::span(ranked + image.tried, ranked + image.admitted), image.to_try - image.tried,
         scratch);
    std::fill_n(buffers_.kept + places.begin, places.size(), false);
    if (input_.classes == nullptr) return add_task(places);

    const std::span by_class(buffers_.by_id + places.begin, places.size());
    team.for_rows(places.size()).for_each_part(places.size(), [&](int /*index*/, Range part) {
      const std::int32_t* classes = input_.classes;
      for (std::int32_t i = part.begin; i < part.end; ++i) {
        by_class[i] = {id_key(classes[ranked[i].value]), places.begin + i};
      }
    });
    sort(team, by_class, scratch);
    if (team_.size() == 1) return add_task(places);
    cut_into_tasks(places);
  }

  std::int32_t end_of_group(std::int32_t place, std::int32_t end) const {
    if (input_.classes == nullptr) return end;
    return end_of_run(place, end, [&](std::int32_t at) { return buffers_.by_id[at].key; });
  }

  void cut_into_tasks(Range places) {
    for (std::int32_t begin = places.begin, end = 0; begin < places.end; begin = end) {
      end = end_of_group(std::min(begin + kRowsPerTask, places.end) - 1, places.end);
      add_task({begin, end});
    }
  }

  void add_task(Range places) { buffers_.tasks[task_count_++] = places; }

  void suppress(Range task, Team whole_team) const {
    const Scratch scratch = scratch_at(task.begin);
    const bool classes = input_.classes != nullptr;
    for (std::int32_t begin = task.begin, end = 0; begin < task.end; begin = end) {
      end = end_of_group(begin, task.end);
      const RankedGroup<T> group{.pair = rule_.pair,
                                 .boxes = input_.boxes,
                                 .ranked = buffers_.ranked + (classes ? 0 : begin),
                                 .kept = buffers_.kept + (classes ? 0 : begin),
                                 .places = classes ? buffers_.by_id + begin : nullptr,
                                 .size = end - begin,
                                 .cap = group_cap()};
      const Team team = whole_team.for_rows(group.size);
      if (group.size == 1) {
        group.is_kept(0) = true;
      } else if (!suppress_by_blocks(group, team.running_threads(), scratch)) {
        suppress_by_tree(team, group, scratch);
      }
    }
  }

  void write(const Output& output) const {
    for (Image& image : images_) {
      image.output = *output.count;
      *output.count += image.kept;
    }
    for_each_image([&](const Image& image, Team team) {
      const std::int32_t first = image.places.begin;
      write_kept(team.for_rows(image.tried), buffers_.ranked + first, buffers_.kept + first,
                 image.tried, image.kept, output.rows + image.output);
    });
  }

  BoxInput<T> input_;
  TypedRule<T> rule_;
  Team team_;
  Buffers<T> buffers_;
  std::span<Image> images_;
  const Keyed32* rows_by_image_ = nullptr;  // Null if the rows came in that order.
  std::atomic<std::int32_t> task_count_ = 0;
};

}  // namespace
}  // namespace cpu

Method cpu_tuned() { return make_method<cpu::Tuned>(); }

}  // namespace nms
