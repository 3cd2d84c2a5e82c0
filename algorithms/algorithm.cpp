#include "algorithms/algorithm.hpp"

#include <algorithm>
#include <stdexcept>

#include "algorithms/class_shift.hpp"
#include "algorithms/convention.hpp"
#include "algorithms/device_memory.hpp"
#include "algorithms/ieee_mode.hpp"
#include "algorithms/input_checks.hpp"
#include "algorithms/policies/ensemble.hpp"
#include "algorithms/require.hpp"
#include "algorithms/shapes/outlines.hpp"

namespace nms {
namespace {

template <class T>
const TypedMethod<T>& checked_method(const Algorithm& algorithm, std::int32_t count,
                                     const Rule& rule) {
  validate(rule);
  require_row_count(count);
  if (const auto reason = algorithm.refusal_of(rule))
    throw std::invalid_argument(algorithm.name + " " + *reason);
  const TypedMethod<T>& method = algorithm.method.in_precision<T>();
  if (!method.run) {
    throw std::invalid_argument(
        algorithm.name + " cannot run: " +
        algorithm.unavailable_reason().value_or("it does not offer this precision"));
  }
  return method;
}

template <class Item, class Given>
Item* in_precision(const Given& given, const char* complaint) {
  Item* const* items = std::get_if<Item*>(&given);
  require(items != nullptr || std::holds_alternative<std::nullptr_t>(given), complaint);
  return items != nullptr ? *items : nullptr;
}

template <class T>
TypedOutput<T> checked_output(const Output& output, std::int32_t count, const Rule& rule) {
  require(output.count != nullptr, "the output count is a null pointer");
  require(count == 0 || output.rows != nullptr, "the output rows are a null pointer");
  const TypedOutput<T> typed{
      {output.rows, output.count},
      in_precision<T>(output.scores, "the new scores must have the precision of the input"),
      in_precision<Box<T>>(output.boxes, "the new boxes must have the precision of the input"),
      output.owners};
  require(typed.scores == nullptr || rule.variant.changes_scores(), "the rule gives no new scores");
  require(typed.boxes == nullptr || rule.variant.merges(), "the rule gives no new boxes");
  require(is_aligned<Box<T>>(typed.boxes), "the new boxes must be aligned to 16 bytes");
  require(count == 0 || rule.gives_owners == (typed.owners != nullptr),
          "Output::owners and Rule::gives_owners must be set together");
  return typed;
}

// Takes one step's memory from the front of the workspace.
template <class Step>
Step take_step(std::span<std::byte>& memory, const Shape& shape, const Rule& rule) {
  Arena arena(memory);
  const Step step(arena, shape, rule);
  memory = arena.rest();
  return step;
}

}  // namespace

std::optional<std::string> unless_plain_greedy(const Variant& variant) {
  if (variant.is_plain_greedy()) return std::nullopt;
  if (variant.policy() != Policy::greedy)
    return "follows only the greedy rule, not " + name_of(variant);
  if (variant.chosen_shape() != BoxShape::axis_aligned) return "takes only axis-aligned boxes";
  return std::string("measures only the IoU, not ") + variant.chosen_measure().traits().name;
}

std::optional<std::string> Algorithm::refusal_of(const Rule& rule) const {
  if (auto reason = refusal(rule.variant)) return reason;
  // Merging rests on owners, so the same methods have both.
  if (rule.gives_owners && refusal({RuleKind::greedy_nmm})) return "does not find owners";
  return std::nullopt;
}

std::optional<std::string> Algorithm::unavailable_reason() const {
  return device == Device::cuda ? cuda_unavailable_reason() : std::nullopt;
}

template <class T>
WorkspaceSize Algorithm::workspace_size(Shape shape, const Rule& rule) const {
  const IeeeMode ieee;
  const TypedMethod<T>& method = checked_method<T>(*this, shape.count, rule);
  if (rule.agnostic) shape.has_classes = false;
  std::size_t step_bytes = 0;  // No rule needs more than one of these steps.
  if (!comes_as_boxes(rule.variant.chosen_shape())) {
    step_bytes = Arena::bytes_for<OutlinedRows<T>>(shape, rule);
  } else if (has_ensemble(shape, rule)) {
    step_bytes = Arena::bytes_for<WeightedRows<T>>(shape, rule);
  } else if (shifts_classes(shape, rule)) {
    step_bytes = Arena::bytes_for<ShiftedRows<T>>(shape, rule);
    shape.has_classes = shape.count > rule.class_shift->most_merged_rows;
  }
  WorkspaceSize size;
  if (method.workspace_size) size = method.workspace_size(shape, TypedRule<T>(rule));
  part_on(device, size) += step_bytes;
  return size;
}

// Python's quick call goes straight to the method, and declines what needs a check or a step from
// here. A new one needs its condition in python/core/quick_rules.cpp or quick_call.cpp too.
template <class T>
void Algorithm::run(BoxInput<T> input, const Rule& rule, Output output, Workspace workspace,
                    Stream stream) const {
  const IeeeMode ieee;
  const TypedMethod<T>& method = checked_method<T>(*this, input.count, rule);
  const TypedOutput<T> typed = checked_output<T>(output, input.count, rule);
  require_columns(input, rule);
  require(workspace.threads >= 1, "the thread count must be 1 or more");
  if (device == Device::cpu) {
    // A row past a device count has no owner.
    if (typed.owners != nullptr) std::fill_n(typed.owners, input.count, kNoOwner);
    input = with_host_count(input, device, stream);
    // Rows on a GPU cannot be looked at without waiting.
    require_answerable(input, rule);
    require_quirks_followed(name, input, rule);
  }
  if (rule.agnostic) input.classes = nullptr;
  Call<T> call{input, TypedRule<T>(rule), typed, workspace, stream};
  std::span<std::byte>& memory = part_on(device, call.workspace);
  const Shape shape = input.shape();
  if (!comes_as_boxes(rule.variant.chosen_shape())) {
    take_step<OutlinedRows<T>>(memory, shape, rule).fill(call.input, call.rule, device, stream);
  } else if (has_ensemble(shape, rule)) {
    take_step<WeightedRows<T>>(memory, shape, rule).fill(call.input, call.rule, device, stream);
  } else if (shifts_classes(shape, rule)) {
    call.input = take_step<ShiftedRows<T>>(memory, shape, rule).fill(input, device, stream);
  }
  method.run(call);
}

template WorkspaceSize Algorithm::workspace_size<float>(Shape, const Rule&) const;
template WorkspaceSize Algorithm::workspace_size<double>(Shape, const Rule&) const;
template void Algorithm::run(BoxInput<float>, const Rule&, Output, Workspace, Stream) const;
template void Algorithm::run(BoxInput<double>, const Rule&, Output, Workspace, Stream) const;

}  // namespace nms
