/* The C interface of an nms-bench plug-in. It needs no other file and no library.
 * docs/plugins.md describes it, and examples/ has two plug-ins. */
#ifndef NMS_PLUGIN_H
#define NMS_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#define NMS_PLUGIN_VERSION 1

/* Features. A plug-in is never given what it has not declared. */
#define NMS_PLUGIN_CLASSES 1U
#define NMS_PLUGIN_IMAGES 2U
#define NMS_PLUGIN_LIMITS 4U /* It follows the score filter, top_k and the two caps. */
#define NMS_PLUGIN_CUDA 8U   /* The arrays of a call are in the GPU's memory. */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nms_plugin_call {
  int32_t count;          /* May be 0. */
  const float* boxes;     /* x1, y1, x2, y2 of each row, aligned to 16 bytes. */
  const float* scores;    /* The rows are in no order. */
  const int32_t* classes; /* Null: one class. */
  const int32_t* images;  /* Null: one image. */
  float iou_threshold;

  int32_t has_score_min; /* If not 0, only scores above score_min take part. */
  float score_min;
  int32_t top_k; /* These three are INT32_MAX for no limit. */
  int32_t max_per_class;
  int32_t max_out;

  int32_t* kept;       /* Room for `count` row numbers: by ascending image, then rank. */
  int32_t* kept_count; /* Must be written in every call. */
  void* workspace;     /* With any contents; aligned to 16 bytes. */
  void* stream;        /* A cudaStream_t. The answer is read once it has drained. */
} nms_plugin_call;

typedef struct nms_plugin {
  uint32_t version; /* NMS_PLUGIN_VERSION */
  uint32_t features;
  const char* name;                         /* Up to 64 letters, digits, '-', '_', '.' and '+'. */
  size_t (*workspace_bytes)(int32_t count); /* May be null. */
  const char* (*run)(const nms_plugin_call* call); /* Returns null, or why it failed. */
} nms_plugin;

/* The one symbol that a plug-in exports. What it returns must stay valid. */
__attribute__((visibility("default"))) const nms_plugin* nms_bench_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
