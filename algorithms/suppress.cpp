#include "algorithms/suppress.hpp"

#include <algorithm>

#include "algorithms/arena.hpp"
#include "algorithms/convention.hpp"
#include "algorithms/device_memory.hpp"
#include "algorithms/input_checks.hpp"
#include "algorithms/registry.hpp"
#include "algorithms/require.hpp"

namespace nms {
namespace {

template <class T>
struct Answer {
  Answer(Arena& arena, std::int32_t size, const Rule& rule)
      : rows(arena.take<std::int32_t>(size)),
        count(arena.take<std::int32_t>(1)),
        scores(rule.variant.changes_scores() ? arena.take<T>(size) : nullptr),
        boxes(rule.variant.merges() ? arena.take<Box<T>>(size) : nullptr),
        owners(rule.gives_owners ? arena.take<std::int32_t>(size) : nullptr) {}

  std::int32_t* rows;
  std::int32_t* count;
  T* scores;
  Box<T>* boxes;
  std::int32_t* owners;
};

// Refuses rows that the rule or the method cannot take.
template <class T>
void inspect_rows(const Algorithm& algorithm, Device device, BoxInput<T> input, const Rule& rule,
                  Stream stream) {
  require_columns(input, rule);
  std::vector<std::shared_ptr<void>> copies;
  const auto on_host = [&]<class Item>(const Item* items, bool is_read,
                                       std::size_t per_row = 1) -> const Item* {
    if (device == Device::cpu) return items;
    if (items == nullptr || !is_read) return nullptr;
    const auto copy = std::make_shared<std::vector<Item>>(
        host_copy(items, per_row * input.count, device, stream));
    copies.push_back(copy);
    return copy->data();
  };
  const BoxShape shape = rule.variant.chosen_shape();
  const BoxInput<T> rows{
      .count = input.count,
      .boxes = on_host(input.boxes, has_quirks(rule)),
      .scores = on_host(input.scores, true),
      .classes = on_host(input.classes, has_quirks(rule)),
      .images = on_host(input.images, has_quirks(rule)),
      .coordinates = on_host(input.coordinates, shape == BoxShape::polygon, numbers_per_row(shape)),
      .models = on_host(input.models, rule.variant.fuses())};
  require_answerable(rows, rule);
  require_quirks_followed(algorithm.name, rows, rule);
}

template <class T>
std::vector<std::int32_t> suppress_columns(std::span<const Box<T>> boxes, std::span<const T> scores,
                                           const Rule& rule,
                                           std::span<const std::int32_t> classes) {
  require(scores.size() == boxes.size(), "there must be one score for each box");
  require(classes.empty() || classes.size() == boxes.size(),
          "there must be one class for each box, or none");
  const auto count = static_cast<std::int32_t>(std::min<std::size_t>(boxes.size(), kNoLimit));
  return suppress<T>(
      {count, boxes.data(), scores.data(), classes.empty() ? nullptr : classes.data()}, rule);
}

}  // namespace

const Algorithm& tuned_algorithm(Device device) {
  static const Algorithm& on_cpu = find_algorithm("cpu-tuned");
  static const Algorithm& on_gpu = find_algorithm("cuda-tuned");
  return device == Device::cuda ? on_gpu : on_cpu;
}

template <class T>
const Algorithm& exact_algorithm(const Algorithm* named, BoxInput<T> input, const Rule& rule,
                                 Device device, Stream stream) {
  const Algorithm& wanted = named ? *named : tuned_algorithm(device);
  if (!inspects_rows(input.shape(), rule)) return wanted;
  wanted.workspace_size<T>(input.shape(), rule);  // It refuses a bad call before a row is read.
  inspect_rows(wanted, device, with_host_count(input, device, stream), rule, stream);
  return wanted;
}

template <class T>
Kept<T> apply_rule(BoxInput<T> input, const Rule& rule, Device device, Stream stream) {
  const Algorithm& algorithm = exact_algorithm(nullptr, input, rule, device, stream);
  const WorkspaceSize size = algorithm.workspace_size<T>(input.shape(), rule);
  const std::size_t bytes = Arena::bytes_for<Answer<T>>(input.count, rule) + part_on(device, size);
  const auto memory = allocate_on(device, bytes);
  Arena arena({memory.get(), bytes});
  const Answer<T> answer(arena, input.count, rule);
  Workspace workspace;  // These methods need none on another device.
  part_on(device, workspace) = arena.rest();
  algorithm.run(input, rule,
                {answer.rows, answer.count, answer.scores, answer.boxes, answer.owners}, workspace,
                stream);
  const std::int32_t count = host_copy(answer.count, 1, device, stream)[0];
  return {host_copy(answer.rows, count, device, stream),
          host_copy(answer.scores, count, device, stream),
          host_copy(answer.boxes, count, device, stream),
          host_copy(answer.owners, input.count, device, stream)};
}

template <class T>
Scored<T> suppress_and_score(BoxInput<T> input, const Rule& rule, Device device, Stream stream) {
  Kept<T> kept = apply_rule(input, rule, device, stream);
  return {std::move(kept.rows), std::move(kept.scores)};
}

template <class T>
std::vector<std::int32_t> suppress(BoxInput<T> input, const Rule& rule, Device device,
                                   Stream stream) {
  return apply_rule(input, rule, device, stream).rows;
}

template <class T>
std::vector<std::int32_t> suppress(const T* boxes, const T* scores, std::int64_t count,
                                   const Rule& rule, const std::int32_t* classes, Device device,
                                   Stream stream) {
  require_row_count(count);
  if (!comes_as_boxes(rule.variant.chosen_shape())) {
    return suppress<T>({.count = static_cast<std::int32_t>(count),
                        .scores = scores,
                        .classes = classes,
                        .coordinates = boxes},
                       rule, device, stream);
  }
  const std::size_t bytes = count * sizeof(Box<T>);
  std::shared_ptr<std::byte> copy;
  if (!is_aligned<Box<T>>(boxes)) {
    copy = allocate_on(device, bytes);
    start_copy(device, copy.get(), boxes, bytes, stream);
    boxes = reinterpret_cast<const T*>(copy.get());
  }
  return suppress<T>({static_cast<std::int32_t>(count), as_boxes(boxes), scores, classes}, rule,
                     device, stream);
}

std::vector<std::int32_t> suppress(std::span<const Box<float>> boxes, std::span<const float> scores,
                                   const Rule& rule, std::span<const std::int32_t> classes) {
  return suppress_columns(boxes, scores, rule, classes);
}

std::vector<std::int32_t> suppress(std::span<const Box<double>> boxes,
                                   std::span<const double> scores, const Rule& rule,
                                   std::span<const std::int32_t> classes) {
  return suppress_columns(boxes, scores, rule, classes);
}

template std::vector<std::int32_t> suppress(const float*, const float*, std::int64_t, const Rule&,
                                            const std::int32_t*, Device, Stream);
template std::vector<std::int32_t> suppress(const double*, const double*, std::int64_t, const Rule&,
                                            const std::int32_t*, Device, Stream);
template Kept<float> apply_rule(BoxInput<float>, const Rule&, Device, Stream);
template Kept<double> apply_rule(BoxInput<double>, const Rule&, Device, Stream);
template Scored<float> suppress_and_score(BoxInput<float>, const Rule&, Device, Stream);
template Scored<double> suppress_and_score(BoxInput<double>, const Rule&, Device, Stream);
template const Algorithm& exact_algorithm(const Algorithm*, BoxInput<float>, const Rule&, Device,
                                          Stream);
template const Algorithm& exact_algorithm(const Algorithm*, BoxInput<double>, const Rule&, Device,
                                          Stream);
template std::vector<std::int32_t> suppress(BoxInput<float>, const Rule&, Device, Stream);
template std::vector<std::int32_t> suppress(BoxInput<double>, const Rule&, Device, Stream);

}  // namespace nms
