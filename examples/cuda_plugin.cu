// Greedy NMS on the GPU as a plug-in, with classes but without batches. See docs/plugins.md.
#include "nms_plugin.h"

// Build with -fmad=false: a fused multiply-add decides some pairs the other way.
__device__ float iou(float4 a, float4 b) {
  const float width = fmaxf(fminf(a.z, b.z) - fmaxf(a.x, b.x), 0);
  const float height = fmaxf(fminf(a.w, b.w) - fmaxf(a.y, b.y), 0);
  return width * height / ((a.z - a.x) * (a.w - a.y) + (b.z - b.x) * (b.w - b.y) - width * height);
}

// A row's rank is the number of rows that come before it.
__global__ void rank_rows(nms_plugin_call call, int* order) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= call.count) return;
  const float score = call.scores[row];
  int rank = 0;
  for (int other = 0; other < call.count; ++other) {
    rank += call.scores[other] > score || (call.scores[other] == score && other < row);
  }
  order[rank] = row;
}

// One block, so that the barrier holds every thread. A suppressed row's entry becomes -1.
__global__ void suppress(nms_plugin_call call, int* order) {
  const auto* boxes = reinterpret_cast<const float4*>(call.boxes);
  int kept = 0;
  for (int rank = 0; rank < call.count; ++rank) {
    const int best = order[rank];
    if (best < 0) continue;
    if (threadIdx.x == 0) call.kept[kept++] = best;
    for (int later = rank + 1 + threadIdx.x; later < call.count; later += blockDim.x) {
      const int row = order[later];
      if (row < 0 || (call.classes && call.classes[row] != call.classes[best])) continue;
      if (iou(boxes[best], boxes[row]) > call.iou_threshold) order[later] = -1;
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) *call.kept_count = kept;
}

static const char* run(const nms_plugin_call* call) {
  auto* order = static_cast<int*>(call->workspace);
  auto* stream = static_cast<cudaStream_t>(call->stream);
  rank_rows<<<call->count / 256 + 1, 256, 0, stream>>>(*call, order);
  suppress<<<1, 1024, 0, stream>>>(*call, order);
  const cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

const nms_plugin* nms_bench_plugin() {
  static const nms_plugin plugin = {NMS_PLUGIN_VERSION,
                                    NMS_PLUGIN_CLASSES | NMS_PLUGIN_CUDA,
                                    "example-cuda",
                                    [](int32_t count) { return count * sizeof(int); },
                                    run,
                                    nullptr};
  return &plugin;
}
