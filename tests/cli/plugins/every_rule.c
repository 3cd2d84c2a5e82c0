/* A slow plug-in that follows every rule from what the call says, apart from clipping rotated
 * boxes. FEATURES in the environment adds its answer's form. With REVERSED, it lists backwards. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "nms_plugin.h"

#define IS(field, name) (strcmp(call->field, name) == 0)
#define VALUE(field) (call->is_float64 ? call->f64.field : call->field)
#define STORE(field, value) (call->is_float64 ? (call->f64.field = value) : (call->field = value))
#define ROUND(value) (call->is_float64 ? (value) : (double)(float)(value))

typedef struct {
  int number, image, label, is_picked;
  double box[5], score, factor, compensation;
} Row;

static const nms_plugin_call* call;

static int by_rank(const void* one, const void* other) {
  const Row *a = one, *b = other;
  if (a->image != b->image) return a->image < b->image ? -1 : 1;
  return a->score != b->score ? (a->score > b->score ? -1 : 1) : a->number - b->number;
}

static double square(double x) { return x * x; }

static double probiou(const double* a, const double* b) {
  double xx = 0, yy = 0, xy = 0, dx = 0, dy = 0, root = 1;
  for (int i = 0; i < 2; ++i) {
    const double* box = i ? b : a;
    const int rotated = call->is_rotated;
    const double w = rotated ? box[2] : box[2] - box[0], h = rotated ? box[3] : box[3] - box[1];
    const double angle =
        box[4] * (call->is_radians ? 1 : acos(-1) / 180) * (call->is_counter_clockwise ? -1 : 1);
    xx += (square(w * cos(angle)) + square(h * sin(angle))) / 12;
    yy += (square(w * sin(angle)) + square(h * cos(angle))) / 12;
    xy += (w * w - h * h) * cos(angle) * sin(angle) / 12;
    dx = box[0] + (rotated ? 0 : w / 2) - dx;
    dy = box[1] + (rotated ? 0 : h / 2) - dy;
    root *= fabs(w * h) / 12;
  }
  const double determinant = xx * yy - xy * xy;
  const double form = (xx * dy * dy + yy * dx * dx - 2 * xy * dx * dy) / (determinant + 1e-7);
  const double distance = form / 4 + log(determinant / (4 * root + 1e-7) + 1e-7) / 2;
  return 1 - sqrt(1 - exp(-fmax(fmin(distance, 100), 1e-7)) + 1e-7);
}

static double area(const double* a) { return ROUND(ROUND(a[2] - a[0]) * ROUND(a[3] - a[1])); }

static double overlap(const Row* one, const Row* other) {
  const double *a = one->box, *b = other->box;
  if (one->image != other->image || one->label != other->label) return 0;
  if (IS(measure, "probiou")) return fmax(probiou(a, b), 0);
  const double shared = ROUND(fmax(ROUND(fmin(a[2], b[2]) - fmax(a[0], b[0])), 0) *
                              fmax(ROUND(fmin(a[3], b[3]) - fmax(a[1], b[1])), 0));
  if (IS(measure, "ios")) return fmax(shared / fmin(area(a), area(b)), 0);
  const double iou = fmax(ROUND(shared / ROUND(ROUND(area(a) + area(b)) - shared)), 0);
  if (IS(measure, "iou")) return iou;
  const double apart = square(a[0] + a[2] - b[0] - b[2]) + square(a[1] + a[3] - b[1] - b[3]);
  const double around =
      square(fmax(a[2], b[2]) - fmin(a[0], b[0])) + square(fmax(a[3], b[3]) - fmin(a[1], b[1]));
  return fmax(iou - pow(apart / 4 / around, call->beta), 0);
}

static double kernel(double x) { return IS(kernel, "linear") ? 1 - x : exp(-call->sigma * x * x); }

/* A row that is dropped gets the factor 0. */
static void lower(const Row* best, Row* row) {
  const double o = overlap(best, row);
  if (IS(policy, "matrix")) {
    if (o > 0) row->factor = fmin(row->factor, kernel(o) / kernel(best->compensation));
    row->compensation = fmax(row->compensation, o);
  } else if (IS(policy, "soft-gaussian")) {
    row->score *= exp(-o * o / call->sigma);
  } else if (o > VALUE(iou_threshold)) {
    if (IS(policy, "soft-linear")) row->score *= 1 - o;
    if (IS(policy, "fast") || (IS(policy, "greedy") && best->factor > 0)) row->factor = 0;
  }
}

/* Sorts the rows, and returns how many of them stay under the caps. */
static int cap(Row* rows, int count, int per_image, int per_class) {
  int kept = 0;
  qsort(rows, count, sizeof *rows, by_rank);
  for (int i = 0; i < count; ++i) {
    int in_image = 0, in_class = 0;
    for (int j = 0; j < kept; ++j) {
      in_image += rows[j].image == rows[i].image;
      in_class += rows[j].image == rows[i].image && rows[j].label == rows[i].label;
    }
    if (in_image < per_image && in_class < per_class) rows[kept++] = rows[i];
  }
  return kept;
}

static void write_answer(const Row* rows, int count) {
  const int width = call->is_rotated ? 5 : 4;
  if (call->keep_mask) {
    memset(call->keep_mask, 0, call->count);
  } else {
    *call->kept_count = count;
  }
  for (int i = 0; i < count; ++i) {
    const Row* row = &rows[getenv("REVERSED") ? count - 1 - i : i];
    const int at = call->keep_mask ? row->number : i;
    if (call->kept) call->kept[at] = row->number;
    if (call->keep_mask) call->keep_mask[at] = 1;
    if (call->kept_scores || call->f64.kept_scores) STORE(kept_scores[at], row->score);
    for (int k = 0; k < width && (call->kept_boxes || call->f64.kept_boxes); ++k)
      STORE(kept_boxes[width * at + k], row->box[k]);
  }
}

static const char* run(const nms_plugin_call* given) {
  call = given;
  Row* rows = call->workspace;
  int count = 0, kept = 0;
  for (int i = 0; i < call->count; ++i) {
    Row row = {.number = i, .score = VALUE(scores[i]), .factor = 1};
    if (call->images) row.image = call->images[i];
    if (call->classes) row.label = call->classes[i];
    for (int k = 0; k < 4; ++k) row.box[k] = VALUE(boxes[4 * i + k]);
    if (call->is_rotated) row.box[4] = VALUE(angles[i]);
    if (!call->has_score_min || row.score > VALUE(score_min)) rows[count++] = row;
  }
  count = cap(rows, count, call->top_k, INT32_MAX);
  for (int step = 0; step < count; ++step) {
    Row* best = NULL;
    for (Row* row = rows; row < rows + count; ++row) {
      if (!row->is_picked && (!best || by_rank(row, best) < 0)) best = row;
    }
    best->is_picked = 1;
    for (Row* row = rows; row < rows + count; ++row) {
      if (!row->is_picked) lower(best, row);
    }
  }
  const int drops = IS(policy, "greedy") || IS(policy, "fast");
  for (Row* row = rows; row < rows + count; ++row) {
    row->score = ROUND(row->score * row->factor);
    if (drops ? row->factor > 0 : row->score > call->score_floor) rows[kept++] = *row;
  }
  write_answer(rows, cap(rows, kept, call->max_out, call->max_per_class));
  return NULL;
}

static size_t workspace_bytes(int32_t count) { return count * sizeof(Row); }

static const char* declines(const nms_plugin_call* call) {
  return call->is_rotated && !IS(measure, "probiou") ? "it cannot clip" : NULL;
}

const nms_plugin* nms_bench_plugin(void) {
  static nms_plugin plugin = {NMS_PLUGIN_VERSION, 0, "every", workspace_bytes, run, declines};
  plugin.features = NMS_PLUGIN_CLASSES | NMS_PLUGIN_IMAGES | NMS_PLUGIN_LIMITS | NMS_PLUGIN_FLOAT64;
  if (getenv("FEATURES")) plugin.features |= atoi(getenv("FEATURES"));
  return &plugin;
}
