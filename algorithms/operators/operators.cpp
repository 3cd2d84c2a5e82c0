// Every operator reads its rows into the front of the workspace, runs the method with the rest,
// and writes its output from the answer.
#include "algorithms/operators/operators.hpp"

#include "algorithms/arena.hpp"
#include "algorithms/device_memory.hpp"
#include "algorithms/ieee_mode.hpp"
#include "algorithms/operators/plans.hpp"
#include "algorithms/operators/steps.hpp"

namespace nms::operators {
namespace {

template <class T>
struct Buffers {
  Buffers(Arena& arena, const Shape& shape)
      : columns{arena.take<Box<T>>(shape.count), arena.take<T>(shape.count),
                shape.has_classes ? arena.take<std::int32_t>(shape.count) : nullptr,
                shape.has_images ? arena.take<std::int32_t>(shape.count) : nullptr},
        kept{arena.take<std::int32_t>(shape.count), arena.take<std::int32_t>(1)},
        origins(arena.take<std::int32_t>(shape.count)) {}

  Columns<T> columns;
  KeptRows kept;
  std::int32_t* origins;  // On the CPU, the operator's number for each of the method's rows.
};

// Calls visit(row) in order, and may leave out rows whose scores are not above `bar`.
template <class Operator, class T, class Visit>
void for_each_likely_row(const Operator& /*call*/, std::int32_t rows, T /*bar*/, Visit visit) {
  for (std::int32_t row = 0; row < rows; ++row) visit(row);
}

template <class T, class Visit>
void for_each_likely_row(const MxnetBoxNms<T>& call, std::int32_t rows, T bar, Visit visit) {
  for (std::int32_t row = 0; row < rows; ++row) {
    if (call.data[std::int64_t{row} * call.width + call.score_index] >= bar) visit(row);
  }
}

// Nearly all of a head's scores fail, so they are first counted in a loop that vectorises.
template <class T, class Visit>
void for_each_likely_row(const Onnx<T>& call, std::int32_t rows, T bar, Visit visit) {
  constexpr std::int32_t kChunk = 64;
  for (std::int32_t first = 0; first < rows; first += kChunk) {
    const std::int32_t end = std::min(first + kChunk, rows);
    int passing = 0;
    for (std::int32_t row = first; row < end; ++row) passing += call.scores[row] >= bar ? 1 : 0;
    for (std::int32_t row = first; passing > 0 && row < end; ++row) {
      if (call.scores[row] >= bar) visit(row);
    }
  }
}

// The method gets only the rows that may pass the score filter.
template <template <class> class Operator, class T>
void run_on_host(const Algorithm& algorithm, const Operator<T>& arguments, const Plan& plan,
                 const Buffers<T>& buffers, Workspace workspace) {
  const Columns<T>& columns = buffers.columns;
  const KeptRows& kept = buffers.kept;
  std::int32_t rows = 0;
  for_each_likely_row(arguments, plan.shape.count, TypedRule<T>(plan.rule).score_min,
                      [&](std::int32_t row) {
                        buffers.origins[rows] = row;
                        columns.set(rows++, read_row(arguments, row));
                      });
  algorithm.run<T>({rows, columns.boxes, columns.scores, columns.classes, columns.images},
                   plan.rule, {kept.rows, kept.count}, workspace);
  for (std::int32_t& row : std::span(kept.rows, *kept.count)) row = buffers.origins[row];
  // ONNX's output has no padding.
  const std::int32_t slots =
      std::is_same_v<Operator<T>, Onnx<T>> ? std::max(*kept.count, 1) : plan.slots;
  for (std::int32_t slot = 0; slot < slots; ++slot) write_slot(arguments, slot, kept);
}

}  // namespace

template <template <class> class Operator, class T>
WorkspaceSize workspace_size(const Algorithm& algorithm, const Operator<T>& arguments) {
  const Plan plan = plan_of(arguments);
  WorkspaceSize size = algorithm.workspace_size<T>(plan.shape, plan.rule);
  part_on(algorithm.device, size) += Arena::bytes_for<Buffers<T>>(plan.shape);
  return size;
}

template <template <class> class Operator, class T>
void run(const Algorithm& algorithm, const Operator<T>& arguments, Workspace workspace,
         Stream stream) {
  const IeeeMode ieee;
  const Plan plan = plan_of(arguments);
  validate(plan.rule);
  require(plan.has_pointers, "an input or an output is a null pointer");
  std::span<std::byte>& memory = part_on(algorithm.device, workspace);
  Arena arena(memory);
  const Buffers<T> buffers(arena, plan.shape);
  memory = arena.rest();
  if (algorithm.device == Device::cpu)
    return run_on_host(algorithm, arguments, plan, buffers, workspace);
  if constexpr (kHasCuda) {
    const std::int32_t rows = plan.shape.count;
    const auto& [columns, kept, origins] = buffers;
    if (rows > 0) OnGpu<Operator, T>::read_rows(arguments, rows, columns, stream);
    algorithm.run<T>({rows, columns.boxes, columns.scores, columns.classes, columns.images},
                     plan.rule, {kept.rows, kept.count}, workspace, stream);
    if (plan.slots > 0) OnGpu<Operator, T>::write_slots(arguments, plan.slots, kept, stream);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define NMS_OPERATOR(Operator)                                                      \
  template WorkspaceSize workspace_size(const Algorithm&, const Operator<float>&);  \
  template WorkspaceSize workspace_size(const Algorithm&, const Operator<double>&); \
  template void run(const Algorithm&, const Operator<float>&, Workspace, Stream);   \
  template void run(const Algorithm&, const Operator<double>&, Workspace, Stream)
// NOLINTEND(bugprone-macro-parentheses)

NMS_OPERATOR(ChainerCv);
NMS_OPERATOR(Rpn);
NMS_OPERATOR(MxnetBoxNms);
NMS_OPERATOR(Onnx);

}  // namespace nms::operators
