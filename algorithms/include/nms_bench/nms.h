/* The C interface: NMS on boxes, and detect. docs/c.md has examples. No function throws or keeps a
 * pointer, and any number of threads may call at once. */
#ifndef NMS_BENCH_NMS_H
#define NMS_BENCH_NMS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A later version only adds functions, constants and keywords. No struct here ever changes. */
#define NMS_INTERFACE_VERSION 1

/* The loaded library's version. A program can use it if that is at least its own. */
int32_t nms_interface_version(void);

typedef int32_t nms_status;
enum { NMS_OK = 0, NMS_BAD_ARGUMENT = 1, NMS_DEVICE_ERROR = 2, NMS_OTHER_ERROR = 3 };

/* Why this thread's latest failed call failed. The text lasts until its next failure. */
const char* nms_last_error(void);

enum { NMS_FLOAT32 = 0, NMS_FLOAT16 = 1, NMS_BFLOAT16 = 2, NMS_FLOAT64 = 3 };
enum { NMS_CPU = 0, NMS_CUDA = 1 };

/* NMS_OK if calls can run on that device; for NMS_CUDA, on the thread's current GPU. */
nms_status nms_check_device(int32_t device);

/* ---- NMS on boxes ---- */

/* Dense arrays on one device. Each needs only the alignment of its items. */
typedef struct nms_boxes {
  int32_t type;       /* NMS_FLOAT32 or NMS_FLOAT64, for the boxes, the scores and the angles. */
  int32_t device;     /* NMS_CPU or NMS_CUDA. */
  int32_t count;      /* N */
  const void* boxes;  /* [N, 4]: x1, y1, x2, y2. With "rotated=1": cx, cy, w, h. */
  const void* scores; /* [N] */
  const int32_t* classes; /* [N], or null. */
  const int32_t* images;  /* [N], or null. */
  const void* angles;     /* [N] with "rotated=1", and otherwise null. */
  /* Null, or how many of the first rows take part. A GPU reads it when the call runs. */
  const int32_t* device_count;
} nms_boxes;

/* Start from nms_suppress_defaults(). */
typedef struct nms_suppress_options {
  double iou_threshold; /* 0.5 */
  int32_t threads;      /* 1: the most that the CPU method may use. */
  /* Keywords of nms_bench.nms, apart by spaces: "score_min=0.05 max_out=100". May be null. */
  const char* rule;
} nms_suppress_options;

/* On the boxes' device. */
typedef struct nms_kept {
  int32_t* count; /* One number. */
  int32_t* rows;  /* Room for N. They come image by image, and best first. */
  void* scores;   /* Null, or room for the N new scores of a soft or matrix rule. */
} nms_kept;

nms_suppress_options nms_suppress_defaults(void);

/* Of the pointers, it reads only whether `classes`, `images` and `device_count` are null. */
nms_status nms_suppress_workspace_size(const nms_boxes* boxes, const nms_suppress_options* options,
                                       size_t* bytes);

/* `stream` is a cudaStream_t. On a GPU the call only launches its kernels there. */
nms_status nms_suppress(const nms_boxes* boxes, const nms_suppress_options* options,
                        const nms_kept* kept, void* workspace, size_t workspace_bytes,
                        void* stream);

/* ---- From a detector's head to its detections ---- */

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

/* Fails if one of these detections' scores, in host memory, shows that the head's layout or class
 * count is wrong. On the CPU, nms_detect does this itself if it writes the scores. */
nms_status nms_check_scores(const nms_head* head, const float* scores, size_t count);

#ifdef __cplusplus
}
#endif

#endif
