// cpu-tuned: radix-sort, split by image and class, and walk each group in rank order. A kept box
// strikes out the boxes within its reach, several at a time; a struck box costs no test at all.
// Cost: linear in the boxes, plus kept boxes x their neighbours.
#include <algorithm>
#include <span>

#include "algorithms/algorithm.hpp"
#include "algorithms/arena.hpp"
#include "algorithms/cpu/steps/candidates.hpp"
#include "algorithms/cpu/steps/cell_index.hpp"
#include "algorithms/cpu/steps/radix_sort.hpp"
#include "algorithms/cpu/steps/tuning.hpp"
#include "algorithms/ranking.hpp"

namespace nms {
namespace {

template <class T>
class Tuned {
 public:
  Tuned(Arena& arena, std::int32_t count, const TypedRule<T>& rule)
      : rule_(rule),
        items_(arena.take<Item>(count)),
        scratch_(arena.take<Item>(count)),
        rows_(arena.take<std::int32_t>(count)),
        kept_(arena.take<bool>(count)),
        boxes_(arena.take<Box<T>>(count)),
        candidates_(arena, count),
        index_(arena, count, rule.pair) {}

  static WorkspaceSize workspace_size(const Shape& shape, const TypedRule<T>& rule) {
    return {.host = Arena::bytes_for<Tuned>(shape.count, rule)};
  }

  static void run(const Call<T>& call) {
    Arena arena(call.workspace.host);
    Tuned tuned(arena, call.input.count, call.rule);
    tuned.rank(call.input);
    tuned.suppress(call.input);
    tuned.emit(call.input, call.output);
  }

 private:
  using Item = cpu::Keyed<ScoreKey<T>>;

  // Leaves the rows that pass the filters in rows_, in rank order.
  void rank(const BoxInput<T>& input) {
    for (std::int32_t row = 0; row < input.count; ++row) {
      items_[count_] = {score_key(input.scores[row]), row};
      count_ += rule_.admits(input.boxes[row], input.scores[row]) ? 1 : 0;
    }
    cpu::radix_sort(items_, scratch_, count_);
    for (std::int32_t i = 0; i < count_; ++i) rows_[i] = items_[i].value;
    if (input.images != nullptr) {
      sort_ranks_by(input.images);
      for (Item& item : std::span(items_, count_)) item.value = rows_[item.value];
      for (std::int32_t i = 0; i < count_; ++i) rows_[i] = items_[i].value;
    }
    count_ = keep_first_of_each_image(input, {rows_, rows_ + count_}, rule_.top_k);
  }

  // Ranks ascend by image, so a stable sort by class brings each group together, in rank order.
  void suppress(const BoxInput<T>& input) {
    sort_ranks_by(input.classes);
    for (std::int32_t i = 0; i < count_; ++i) boxes_[i] = input.boxes[rows_[items_[i].value]];
    std::fill_n(kept_, count_, false);
    const auto group_at = [&](std::int32_t i) { return input.group_of(rows_[items_[i].value]); };
    for (std::int32_t begin = 0, end = 0; begin < count_; begin = end) {
      const Group group = group_at(begin);
      while (end < count_ && group_at(end) == group) ++end;
      const std::span<const Box<T>> boxes(boxes_ + begin, boxes_ + end);
      if (end - begin <= cpu::kLargestUnindexedGroup) {
        suppress_all_pairs(boxes, items_ + begin);
      } else {
        suppress_neighbours(boxes, items_ + begin);
      }
    }
  }

  void suppress_all_pairs(std::span<const Box<T>> boxes, const Item* ranks) {
    const auto size = static_cast<std::int32_t>(boxes.size());
    for (std::int32_t i = 0; i < size; ++i) candidates_.set(i, boxes[i]);
    candidates_.end_at(size);
    for (std::int32_t i = 0, room = group_cap(); i < size && room > 0; ++i) {
      if (candidates_.is_struck(i)) continue;
      kept_[ranks[i].value] = true;
      --room;
      candidates_.strike(rule_.pair, boxes[i], i + 1, size);
    }
  }

  void suppress_neighbours(std::span<const Box<T>> boxes, const Item* ranks) {
    const auto size = static_cast<std::int32_t>(boxes.size());
    index_.build(boxes);
    for (std::int32_t i = 0; i < size; ++i) {
      const std::int32_t position = index_.position_of(i);
      if (position != index_.kInert) candidates_.set(position, boxes[i]);
    }
    candidates_.end_at(index_.size());
    for (std::int32_t i = 0, room = group_cap(); i < size && room > 0; ++i) {
      const std::int32_t position = index_.position_of(i);
      if (position != index_.kInert) {
        if (candidates_.is_struck(position)) continue;
        // This also strikes earlier boxes, whose marks nobody reads again.
        index_.for_each_run(boxes[i], [&](std::int32_t begin, std::int32_t end) {
          candidates_.strike(rule_.pair, boxes[i], begin, end);
        });
      }
      kept_[ranks[i].value] = true;
      --room;
    }
  }

  void emit(const BoxInput<T>& input, const Output& output) {
    std::int32_t* end = rows_;
    for (std::int32_t rank = 0; rank < count_; ++rank) {
      *end = rows_[rank];
      end += kept_[rank] ? 1 : 0;
    }
    *output.count = keep_first_of_each_image(input, {rows_, end}, rule_.max_out);
    std::copy_n(rows_, *output.count, output.rows);
  }

  // Leaves the ranks in items_, ordered by their rows' class or image numbers, if there are any.
  void sort_ranks_by(const std::int32_t* ids) {
    for (std::int32_t rank = 0; rank < count_; ++rank) {
      items_[rank] = {ids != nullptr ? id_key(ids[rows_[rank]]) : 0, rank};
    }
    if (ids != nullptr) cpu::radix_sort(items_, scratch_, count_);
  }

  // No group can place more than max_out rows in the answer either.
  std::int32_t group_cap() const { return std::min(rule_.max_per_class, rule_.max_out); }

  static std::int32_t keep_first_of_each_image(const BoxInput<T>& input,
                                               std::span<std::int32_t> rows, std::int32_t limit) {
    if (std::ssize(rows) <= limit) return static_cast<std::int32_t>(rows.size());
    if (limit == 0 || input.images == nullptr) return limit;
    std::int32_t size = 0;
    for (const std::int32_t row : rows) {
      if (size < limit || input.images[rows[size - limit]] != input.images[row]) rows[size++] = row;
    }
    return size;
  }

  TypedRule<T> rule_;
  std::int32_t count_ = 0;
  Item* items_;
  Item* scratch_;
  std::int32_t* rows_;  // By rank.
  bool* kept_;          // By rank.
  Box<T>* boxes_;       // By group, then rank.
  cpu::Candidates<T> candidates_;
  cpu::CellIndex<T> index_;
};

}  // namespace

Method cpu_tuned() { return make_method<Tuned>(); }

}  // namespace nms
