// nms, batched_nms and soft_nms on the usual NumPy arrays. The general call spends more on reading
// its arguments and returning its result than on a few dozen boxes. This one declines anything
// unusual or wrong by returning None, so every message and conversion stays in the general call.
#include <algorithm>
#include <array>
#include <optional>

#include "algorithms/arena.hpp"
#include "algorithms/device_memory.hpp"
#include "algorithms/ieee_mode.hpp"
#include "algorithms/input_checks.hpp"
#include "algorithms/suppress.hpp"
#include "python/core/array.hpp"
#include "python/core/module.hpp"
#include "python/core/numpy.hpp"
#include "python/core/quick_rules.hpp"

namespace nms::python {
namespace {

namespace nb = nanobind;

constexpr std::size_t kStackBytes = 64 << 10;

// Other threads then wait some microseconds at most.
constexpr std::int32_t kMaxGreedyRowsWithGil = 256;
constexpr std::int32_t kMaxOtherRowsWithGil = 16;

struct QuickArrays {
  NumPyArray boxes;
  NumPyArray scores;
  std::optional<NumPyArray> classes;
  std::int32_t count;
};

// Nothing unless the arrays have one length, and the boxes and the scores one type.
std::optional<QuickArrays> quick_arrays(nb::handle given_boxes, nb::handle given_scores,
                                        nb::handle idxs) {
  const auto boxes = NumPyArray::of(given_boxes);
  if (!boxes || boxes->axes() != 2 || boxes->shape()[0] > kMaxRows) return std::nullopt;
  const auto count = static_cast<std::int32_t>(boxes->shape()[0]);
  const auto is_column = [&](const std::optional<NumPyArray>& array) {
    return array && array->axes() == 1 && array->shape()[0] == count;
  };
  const auto scores = NumPyArray::of(given_scores);
  const auto classes = NumPyArray::of(idxs);
  if (!is_column(scores) || scores->element() != boxes->element() ||
      !(idxs.is_none() || is_column(classes)))
    return std::nullopt;
  return QuickArrays{*boxes, *scores, classes, count};
}

// Room for the answer, and for the columns that cannot be read in place.
template <class T>
struct QuickColumns {
  QuickColumns(Arena& arena, std::int32_t count)
      : boxes(arena.take<Box<T>>(count)),
        angles(arena.take<T>(count)),
        scores(arena.take<T>(count)),
        classes(arena.take<std::int32_t>(count)),
        kept(arena.take<std::int32_t>(count)),
        new_scores(arena.take<T>(count)) {}

  Box<T>* boxes;
  T* angles;
  T* scores;
  std::int32_t* classes;
  std::int32_t* kept;
  T* new_scores;
};

template <class Item>
Item item_at(const NumPyArray& array, std::int64_t row, std::int64_t column = 0) {
  return *reinterpret_cast<const Item*>(array.data() + row * array.strides()[0] +
                                        column * array.strides()[array.axes() - 1]);
}

// False if a class is no int32.
template <class Id>
bool copy_classes(const NumPyArray& from, std::int32_t count, std::int32_t* to) {
  bool all_fit = true;
  for (std::int32_t row = 0; row < count; ++row) {
    const Id id = item_at<Id>(from, row);
    to[row] = static_cast<std::int32_t>(id);
    all_fit &= to[row] == id;
  }
  return all_fit;
}

template <class T>
BoxInput<T> boxes_and_scores(const QuickArrays& given, const QuickColumns<T>& room) {
  BoxInput<T> input{given.count, reinterpret_cast<const Box<T>*>(given.boxes.data()),
                    reinterpret_cast<const T*>(given.scores.data())};
  const bool has_angles = given.boxes.shape()[1] == numbers_per_row(BoxShape::rotated);
  if (has_angles || !given.boxes.is_dense() || !is_aligned<Box<T>>(input.boxes)) {
    for (std::int32_t row = 0; row < given.count; ++row) {
      const auto at = [&](int column) { return item_at<T>(given.boxes, row, column); };
      room.boxes[row] = {at(0), at(1), at(2), at(3)};
      if (has_angles) room.angles[row] = at(4);
    }
    input.boxes = room.boxes;
    if (has_angles) input.angles = room.angles;
  }
  if (!given.scores.is_dense()) {
    for (std::int32_t row = 0; row < given.count; ++row)
      room.scores[row] = item_at<T>(given.scores, row);
    input.scores = room.scores;
  }
  return input;
}

// Null unless they are int32 or int64, and all fit in the first.
const std::int32_t* narrow_classes(const NumPyArray& classes, std::int32_t count,
                                   std::int32_t* room) {
  const bool all_fit =
      (classes.element() == Element::i64 && copy_classes<std::int64_t>(classes, count, room)) ||
      (classes.element() == Element::i32 && copy_classes<std::int32_t>(classes, count, room));
  return all_fit ? room : nullptr;
}

template <class To, class From>
nb::object as_numpy(Element element, const From* items, std::int64_t count) {
  nb::object array = NumPyArray::empty(element, {&count, 1});
  std::copy_n(items, count, reinterpret_cast<To*>(NumPyArray::data_of(array)));
  return array;
}

template <class T>
nb::object quick_call_in(const QuickArrays& given, const QuickRule& quick, bool gives_scores) {
  const auto& rule = std::get<TypedRule<T>>(quick.typed);
  if (given.boxes.shape()[1] != numbers_per_row(rule.variant.shape) ||
      (gives_scores && !rule.variant.decays))
    return nb::none();
  static const TypedMethod<T>& method = tuned_algorithm(Device::cpu).method.in_precision<T>();
  const std::int32_t count = given.count;
  const bool has_classes = given.classes && !quick.agnostic;

  const std::size_t bytes = Arena::bytes_for<QuickColumns<T>>(count) +
                            method.workspace_size({count, has_classes}, rule).host;
  std::array<std::byte, kStackBytes> on_stack;
  const auto on_heap = bytes > kStackBytes ? allocate_on(Device::cpu, bytes) : nullptr;
  Arena arena({on_heap ? on_heap.get() : on_stack.data(), bytes});
  const QuickColumns<T> room(arena, count);
  std::int32_t kept = 0;
  Call<T> call{boxes_and_scores(given, room),
               rule,
               {{room.kept, &kept}, gives_scores ? room.new_scores : nullptr},
               {.host = arena.rest(), .threads = quick.threads},
               nullptr};
  if (has_classes) {
    call.input.classes = narrow_classes(*given.classes, count, room.classes);
    if (call.input.classes == nullptr) return nb::none();
  }
  if (quick.refuses_negative_scores &&
      first_negative_score(std::span(call.input.scores, count), rule))
    return nb::none();

  std::optional<nb::gil_scoped_release> unlocked;
  if (count > (rule.variant.is_plain_greedy() ? kMaxGreedyRowsWithGil : kMaxOtherRowsWithGil))
    unlocked.emplace();
  method.run(call);
  unlocked.reset();
  nb::object rows = as_numpy<std::int64_t>(Element::i64, room.kept, kept);
  if (!gives_scores) return rows;
  return nb::make_tuple(rows, as_numpy<T>(kElementOf<T>, room.new_scores, kept));
}

template <bool kGivesScores>
nb::object quick_call(nb::handle boxes, nb::handle scores, nb::handle idxs,
                      nb::handle iou_threshold, const nb::dict& keywords) {
  const std::optional<QuickArrays> given = quick_arrays(boxes, scores, idxs);
  if (!given || !PyFloat_Check(iou_threshold.ptr())) return nb::none();
  const IeeeMode ieee;
  const QuickRule* const rule = quick_rule(PyFloat_AsDouble(iou_threshold.ptr()), keywords);
  if (rule == nullptr) return nb::none();
  const Element element = given->boxes.element();
  if (element == Element::f32) return quick_call_in<float>(*given, *rule, kGivesScores);
  if (element == Element::f64) return quick_call_in<double>(*given, *rule, kGivesScores);
  return nb::none();
}

}  // namespace

void define_quick_call(nb::module_& module) {
  define_open(module, "quick_kept_rows", quick_call<false>);
  define_open(module, "quick_scored_rows", quick_call<true>);
}

}  // namespace nms::python
