/* The C interface of an nms-bench plug-in. It needs no other file and no library.
 * docs/plugins.md says how to run one, and examples/ has three plug-ins. */
#ifndef NMS_PLUGIN_H
#define NMS_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

/* A new version only adds fields at the ends of the structs, so older plug-ins still load. */
#define NMS_PLUGIN_VERSION 2

/* Features. A plug-in is never given what it has not declared. */
#define NMS_PLUGIN_CLASSES 1U
#define NMS_PLUGIN_IMAGES 2U
#define NMS_PLUGIN_LIMITS 4U     /* It follows the score filter, top_k and the two caps. */
#define NMS_PLUGIN_CUDA 8U       /* The arrays of a call are in the GPU's memory. */
#define NMS_PLUGIN_FLOAT64 16U   /* It reads `f64` if `is_float64` is set. */
#define NMS_PLUGIN_ANY_ORDER 32U /* It lists what it keeps in any order. */
#define NMS_PLUGIN_MASK 64U      /* It writes `keep_mask` instead of `kept` and `kept_count`. */
#define NMS_PLUGIN_BOXES 128U    /* It writes `kept_boxes` instead of `kept`. */

#ifdef __cplusplus
extern "C" {
#endif

/* In float64, these take the place of the call's fields of the same names. */
typedef struct nms_plugin_f64 {
  const double* boxes;
  const double* scores;
  const double* angles;
  double iou_threshold;
  double score_min;
  double* kept_scores;
  double* kept_boxes;
} nms_plugin_f64;

typedef struct nms_plugin_call {
  int32_t count;          /* May be 0. */
  const float* boxes;     /* x1, y1, x2, y2 of each row, aligned to 16 bytes. */
  const float* scores;    /* The rows are in no order. */
  const int32_t* classes; /* Null: one class. */
  const int32_t* images;  /* Null: one image. */
  float iou_threshold;    /* The threshold, whatever the measure. */

  int32_t has_score_min; /* If not 0, only scores above score_min take part. */
  float score_min;
  int32_t top_k; /* These three are INT32_MAX for no limit. */
  int32_t max_per_class;
  int32_t max_out;

  int32_t* kept;       /* Room for `count` row numbers: by ascending image, then rank. */
  int32_t* kept_count; /* Must be written in every call. */
  void* workspace;     /* With any contents; aligned to 16 bytes. */
  void* stream;        /* A cudaStream_t. The answer is read once it has drained. */

  /* Since version 2. docs/rules.md defines the rules. The names are in the host's memory. */
  const char* policy;  /* "greedy", "fast", "soft-linear", "soft-gaussian", "matrix", ... */
  const char* measure; /* "iou", "ios", "diou", "probiou", ... */
  const char* kernel;  /* Of "matrix": "gaussian" or "linear". */
  double sigma;
  double score_floor; /* Only rows whose new score is above it are kept. */
  double beta;        /* Of "diou". */

  int32_t is_rotated;           /* If not 0, `boxes` holds cx, cy, w, h of each row. */
  int32_t is_radians;           /* If 0, degrees. */
  int32_t is_counter_clockwise; /* If 0, clockwise with y down. */
  const float* angles;

  /* Null unless the policy changes scores: the new score of each entry of the answer. Beside a
   * mask, that of each kept row goes at the row's own number. */
  float* kept_scores;
  uint8_t* keep_mask; /* 1 or 0 for every row. */
  float* kept_boxes;  /* Room for `count` boxes as given: 4 numbers each, or 5 with the angle. */

  int32_t is_float64; /* If not 0, the float arrays are null. */
  nms_plugin_f64 f64;
} nms_plugin_call;

typedef struct nms_plugin {
  uint32_t version; /* NMS_PLUGIN_VERSION */
  uint32_t features;
  const char* name;                         /* Up to 64 letters, digits, '-', '_', '.' and '+'. */
  size_t (*workspace_bytes)(int32_t count); /* May be null. */
  const char* (*run)(const nms_plugin_call* call); /* Returns null, or why it failed. */

  /* Since version 2. Sees a call beforehand, without its arrays, and returns null or why it does
   * not take it. It should decline a policy or measure that it does not know. A plug-in without
   * this function gets only greedy NMS on the IoU of axis-aligned boxes. */
  const char* (*declines)(const nms_plugin_call* call);
} nms_plugin;

/* The one symbol that a plug-in exports. What it returns must stay valid. */
__attribute__((visibility("default"))) const nms_plugin* nms_bench_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
