// head-cuda-tuned. One kernel scans the scores (cuda/scan.cuh). For the usual rule, a second does
// all the rest in a block for each image (cuda/greedy.cuh). Any other rule goes through cuda-tuned
// (cuda/gather.cuh). Nothing waits for the host.
#include "algorithms/heads/cuda/gather.cuh"
#include "algorithms/heads/cuda/greedy.cuh"
#include "algorithms/heads/cuda/scan.cuh"
#include "algorithms/require.hpp"
#include "algorithms/suppress.hpp"

namespace nms::heads::gpu {
namespace {

constexpr int kMaxShiftedClasses = 1 << 16;
constexpr double kLeastClassOffset = 1e-30;
constexpr double kGreatestClassOffset = 1e30;

bool shifts(const Rule& rule) { return rule.class_shift && !rule.agnostic; }

bool fits_one_block(const HeadCall& call) {
  const Rule& rule = call.rule;
  if (call.decoder.head.is_nms_free) return true;
  const PairTest<float> pair = TypedRule<float>(rule).pair;
  if (!rule.variant.is_plain_greedy() || !pair.is_plain() || !pair.needs_intersection())
    return false;
  if (call.decoder.max_out > kMaxKeptInTable || rule.max_per_class) return false;
  if (!shifts(rule)) return true;
  const double offset = rule.class_shift->offset.value_or(0);
  return offset >= kLeastClassOffset && offset <= kGreatestClassOffset &&
         rule.class_shift->most_merged_rows == kNoLimit &&
         call.decoder.head.classes <= kMaxShiftedClasses;
}

int row_capacity(const Decoder& decoder) {
  const std::int64_t rows = std::int64_t{decoder.head.images} * decoder.rows_per_image();
  require(rows <= kMaxRows,
          "under this rule the batch may have over 100,000,000 candidates; give a top_k");
  return static_cast<int>(rows);
}

template <HeadType kType>
void launch_scan(const ScanJob& job, Stream stream) {
  const Head& head = job.decoder.head;
  const Channels& scores = head.scores;
  const auto address = reinterpret_cast<std::uintptr_t>(scores.data) / sizeof(Stored<kType>);
  const bool is_aligned =
      scores.anchor_stride == 1 &&
      ((address + scores.first) | scores.image_stride | scores.channel_stride | head.anchors) % 4 ==
          0;
  const auto kernel = head.has_objectness ? scan<kType, ScanOrder::by_objectness>
                      : is_aligned        ? scan<kType, ScanOrder::aligned_anchors>
                                          : scan<kType, ScanOrder::any_strides>;
  launch(kernel, head.images * job.segments.per_image, kScanThreads, stream, job);
}

// Code for an older GPU has no wait_for_previous_kernel(), even where a newer one runs it. The
// query is slow, so each host thread keeps the answer for its last device.
bool can_start_early() {
  thread_local int known_device = -1;
  thread_local bool can = false;
  if (const int device = current_device(); device != known_device) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, detect_greedy), "reading a kernel's attributes");
    can = attributes.ptxVersion >= 90;
    known_device = device;
  }
  return can;
}

template <class Job>
void launch_after_scan(void (*kernel)(Job), const Job& job, Stream stream) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{static_cast<unsigned>(job.decoder.head.images),
                                         kThreads,
                                         0,
                                         stream,
                                         &early,
                                         can_start_early() ? 1U : 0U};
  check(cudaLaunchKernelEx(&configuration, kernel, job), "launching head-cuda-tuned");
}

GreedyJob greedy_job(const HeadCall& call, const Segments& segments) {
  const Rule& rule = call.rule;
  const PairTest<float, true> pair = TypedRule<float>(rule).pair.as<true>();
  const double offset = shifts(rule) ? rule.class_shift->offset.value_or(0) : 0;
  return {call.decoder,
          segments,
          call.detections,
          ScreenedTest<float, true>(pair),
          SpatialGrid<float, true>(pair),
          rule.convention.repair_corners,
          !rule.agnostic,
          static_cast<float>(offset)};
}

void run_any_rule(const HeadCall& call, const Segments& segments, Arena& arena) {
  const Head& head = call.decoder.head;
  const Gathering job(arena, call, segments, row_capacity(call.decoder));
  launch_after_scan(choose_rows, job, call.stream);
  launch(write_rows, head.images * segments.per_image, kThreads, call.stream, job);
  BoxInput<float> input = job.rows.input(head);
  input.device_count = job.row_count;
  tuned_algorithm(Device::cuda)
      .run(input, call.rule, job.rows.output(), {{}, arena.rest()}, call.stream);
  launch(write_detections, head.images, kMaxKeptInTable, call.stream, job);
}

WorkspaceSize gpu_workspace_size(const HeadCall& call) {
  Arena counting;
  const Segments segments(counting, call.decoder);
  require(segments.count(call.decoder) <= kMaxRows, "the batch has too many anchors");
  const std::size_t bytes = Arena::bytes_for<Segments>(call.decoder);
  if (fits_one_block(call)) return {0, bytes};
  const int rows = row_capacity(call.decoder);
  Shape shape = CandidateRows::shape_of(call, rows, call.decoder.head.images > 1);
  shape.has_device_count = true;
  return {0, bytes + Arena::bytes_for<Gathering>(call, segments, rows) +
                 tuned_algorithm(Device::cuda).workspace_size<float>(shape, call.rule).device};
}

void run_on_gpu(const HeadCall& call) {
  Arena arena(call.workspace.device);
  const ScanJob job{call.decoder, Segments(arena, call.decoder), call.filter};
  const HeadType type = call.decoder.head.type;
  if (type == HeadType::f32) launch_scan<HeadType::f32>(job, call.stream);
  if (type == HeadType::f16) launch_scan<HeadType::f16>(job, call.stream);
  if (type == HeadType::bf16) launch_scan<HeadType::bf16>(job, call.stream);
  if (!fits_one_block(call)) return run_any_rule(call, job.segments, arena);
  launch_after_scan(detect_greedy, greedy_job(call, job.segments), call.stream);
}

}  // namespace
}  // namespace nms::heads::gpu

namespace nms {
HeadMethod head_cuda_tuned() { return {heads::gpu::gpu_workspace_size, heads::gpu::run_on_gpu}; }
}  // namespace nms
