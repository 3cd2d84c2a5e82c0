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
        kept{arena.take<std::int32_t>(shape.count), arena.take<std::int32_t>(1)} {}

  Columns<T> columns;
  KeptRows kept;
};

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
  const auto [columns, kept] = Buffers<T>(arena, plan.shape);
  memory = arena.rest();

  const std::int32_t rows = plan.shape.count;
  const bool is_on_host = algorithm.device == Device::cpu;
  if (is_on_host) {
    for (std::int32_t row = 0; row < rows; ++row) columns.set(row, read_row(arguments, row));
  } else if constexpr (kHasCuda) {
    if (rows > 0) OnGpu<Operator, T>::read_rows(arguments, rows, columns, stream);
  }
  algorithm.run<T>({rows, columns.boxes, columns.scores, columns.classes, columns.images},
                   plan.rule, {kept.rows, kept.count}, workspace, stream);
  if (is_on_host) {
    for (std::int32_t slot = 0; slot < plan.slots; ++slot) write_slot(arguments, slot, kept);
  } else if constexpr (kHasCuda) {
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
