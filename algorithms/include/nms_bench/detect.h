/* The C interface to detect: from a detector's head to its detections. docs/detect.md describes it.
 * No function throws or keeps a pointer, and any number of threads may call at once. */
#ifndef NMS_BENCH_DETECT_H
#define NMS_BENCH_DETECT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum nms_status {
  NMS_OK = 0,
  NMS_BAD_ARGUMENT = 1,
  NMS_DEVICE_ERROR = 2,
  NMS_OTHER_ERROR = 3
} nms_status;

enum { NMS_FLOAT32 = 0, NMS_FLOAT16 = 1, NMS_BFLOAT16 = 2 };
enum { NMS_CPU = 0, NMS_CUDA = 1 };

/* A dense, row-major array. */
typedef struct nms_tensor {
  const void* data;
  int32_t axes; /* Up to 4. With 0 there is no such array. */
  int64_t shape[4];
} nms_tensor;

typedef struct nms_head {
  const char* layout;  /* Such as "yolov8". */
  int32_t type;        /* NMS_FLOAT32, NMS_FLOAT16 or NMS_BFLOAT16. */
  int32_t device;      /* NMS_CPU or NMS_CUDA. Every array of a call lies there, but `classes`. */
  nms_tensor tensor;   /* The whole head, or its boxes if the scores are separate. */
  nms_tensor scores;   /* For the layouts "separate" and "onnx". */
  int32_t num_classes; /* 0 if the head has no extra channels. */
  int32_t has_centres; /* Separate boxes are cx, cy, w, h, and not corners. */
} nms_head;

/* Start from nms_detect_defaults(). */
typedef struct nms_detect_options {
  double score_min;     /* 0.25 */
  double iou_threshold; /* 0.7 */
  int32_t max_out;      /* 300: the slots for each image. */
  int32_t multi_label;
  int32_t logits;
  int32_t threads;        /* 1 */
  const int32_t* classes; /* In host memory. Null: all classes. */
  int32_t class_count;
  const float* scales;  /* [B], or null. */
  const float* offsets; /* [B, 2], or null. */
  /* Any other keywords of nms_bench.nms, apart by spaces: "agnostic=1 top_k=1000". May be null. */
  const char* rule;
} nms_detect_options;

/* With M = max_out. Any pointer but `counts` may be null. */
typedef struct nms_detections {
  int32_t* counts;  /* [B] */
  float* boxes;     /* [B, M, 4], or [B, M, 5] from an oriented head. */
  float* scores;    /* [B, M] */
  int32_t* classes; /* [B, M] */
  int32_t* anchors; /* [B, M] */
  float* extras;    /* [B, M, E] */
} nms_detections;

nms_detect_options nms_detect_defaults(void);

/* The size depends on no pointer. */
nms_status nms_detect_workspace_size(const nms_head* head, const nms_detect_options* options,
                                     size_t* bytes);

/* `stream` is a cudaStream_t. On a GPU the call only launches its kernels there. */
nms_status nms_detect(const nms_head* head, const nms_detect_options* options,
                      const nms_detections* detections, void* workspace, size_t workspace_bytes,
                      void* stream);

/* Why this thread's latest failed call failed. The text lasts until its next failure. */
const char* nms_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
