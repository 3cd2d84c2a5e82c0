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
  Buffers(Arena& arena, const Plan& plan, Device device)
      : columns{arena.take<Box<T>>(plan.shape.count), arena.take<T>(plan.shape.count),
                plan.shape.has_classes ? arena.take<std::int32_t>(plan.shape.count) : nullptr,
                plan.shape.has_images ? arena.take<std::int32_t>(plan.shape.count) : nullptr},
        kept{arena.take<std::int32_t>(plan.shape.count), arena.take<std::int32_t>(1)} {
    if (device == Device::cpu) origins = arena.take<std::int32_t>(plan.shape.count);
    if constexpr (kHasCuda) {
      if (plan.shape.has_device_count) passing.emplace(arena, plan.shape.count);
    }
  }

  BoxInput<T> input(std::int32_t rows) const {
    return {rows,
            columns.boxes,
            columns.scores,
            columns.classes,
            columns.images,
            nullptr,
            passing ? passing->count : nullptr};
  }

  Columns<T> columns;
  KeptRows kept;
  // The method gets only the rows that may pass the score filter. These hold their numbers.
  std::int32_t* origins = nullptr;           // On the CPU.
  std::optional<cuda::PassingRows> passing;  // On a GPU, for a large input.
};

template <template <class> class Operator, class T>
Plan plan_on(Device device, const Operator<T>& arguments) {
  Plan plan = plan_of(arguments);
  plan.shape.has_device_count = device == Device::cuda && plan.rule.score_min &&
                                filtered_scores(arguments) &&
                                plan.shape.count > cuda::kRowsWorthFiltering;
  return plan;
}

// Calls visit(row) in order, and may leave out rows whose scores are below `bar`. Nearly all of a
// head's scores are, so neighbouring ones are first counted in a loop that vectorises.
template <class T, class Visit>
void for_each_likely_row(cuda::ScoreColumn<T> scores, std::int32_t rows, T bar, Visit visit) {
  constexpr std::int32_t kChunk = 64;
  for (std::int32_t first = 0; first < rows; first += kChunk) {
    const std::int32_t end = std::min(first + kChunk, rows);
    if (scores.first != nullptr && scores.stride == 1) {
      int passing = 0;
#pragma GCC unroll 4  // Or the time would hang on where the short loop lies in a cache line.
      for (std::int32_t row = first; row < end; ++row) passing += scores.first[row] >= bar ? 1 : 0;
      if (passing == 0) continue;
    }
    for (std::int32_t row = first; row < end; ++row) {
      if (scores.first == nullptr || scores[row] >= bar) visit(row);
    }
  }
}

template <template <class> class Operator, class T>
void run_on_host(const Algorithm& algorithm, const Operator<T>& arguments, const Plan& plan,
                 const Buffers<T>& buffers, Workspace workspace) {
  const KeptRows& kept = buffers.kept;
  std::int32_t rows = 0;
  for_each_likely_row(filtered_scores(arguments).value_or(cuda::ScoreColumn<T>()), plan.shape.count,
                      TypedRule<T>(plan.rule).score_min, [&](std::int32_t row) {
                        buffers.origins[rows] = row;
                        buffers.columns.set(rows++, read_row(arguments, row));
                      });
  algorithm.run<T>(buffers.input(rows), plan.rule, {kept.rows, kept.count}, workspace);
  for (std::int32_t& row : std::span(kept.rows, *kept.count)) row = buffers.origins[row];
  // ONNX's output has no padding.
  const std::int32_t slots =
      std::is_same_v<Operator<T>, Onnx<T>> ? std::max(*kept.count, 1) : plan.slots;
  for (std::int32_t slot = 0; slot < slots; ++slot) write_slot(arguments, slot, kept);
}

template <template <class> class Operator, class T>
void run_on_gpu(const Algorithm& algorithm, const Operator<T>& arguments, const Plan& plan,
                const Buffers<T>& buffers, Workspace workspace, Stream stream) {
  const std::int32_t rows = plan.shape.count;
  const auto& [columns, kept, origins, passing] = buffers;
  if (const auto scores = filtered_scores(arguments); scores && passing)
    passing->select(*scores, TypedRule<T>(plan.rule).score_min, stream);
  if (rows > 0) OnGpu<Operator, T>::read_rows(arguments, rows, passing, columns, stream);
  algorithm.run<T>(buffers.input(rows), plan.rule, {kept.rows, kept.count}, workspace, stream);
  if (passing) passing->restore(kept, stream);
  if (plan.slots > 0) OnGpu<Operator, T>::write_slots(arguments, plan.slots, kept, stream);
}

}  // namespace

template <template <class> class Operator, class T>
WorkspaceSize workspace_size(const Algorithm& algorithm, const Operator<T>& arguments) {
  const Plan plan = plan_on(algorithm.device, arguments);
  WorkspaceSize size = algorithm.workspace_size<T>(plan.shape, plan.rule);
  part_on(algorithm.device, size) += Arena::bytes_for<Buffers<T>>(plan, algorithm.device);
  return size;
}

template <template <class> class Operator, class T>
void run(const Algorithm& algorithm, const Operator<T>& arguments, Workspace workspace,
         Stream stream) {
  const IeeeMode ieee;
  const Plan plan = plan_on(algorithm.device, arguments);
  validate(plan.rule);
  require(plan.has_pointers, "an input or an output is a null pointer");
  std::span<std::byte>& memory = part_on(algorithm.device, workspace);
  Arena arena(memory);
  const Buffers<T> buffers(arena, plan, algorithm.device);
  memory = arena.rest();
  if (algorithm.device == Device::cpu)
    return run_on_host(algorithm, arguments, plan, buffers, workspace);
  if constexpr (kHasCuda) run_on_gpu(algorithm, arguments, plan, buffers, workspace, stream);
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
