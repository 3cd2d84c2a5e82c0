/* From a model's output buffer to its detections, in C. It prints "1 0.9 6" and "0 0.7 48". */
#include <nms_bench/detect.h>
#include <stdio.h>
#include <stdlib.h>

enum { kSlots = 10 };

int main(void) {
  /* One image, as YOLOv8 gives it: cx, cy, w, h and two class scores, for three anchors. */
  static const float output[6][3] = {{10, 11, 50}, {10, 10, 20}, {10, 10, 4},
                                     {10, 10, 8},  {0, 0, 0.7F}, {0.8F, 0.9F, 0}};
  const nms_head head = {
      .layout = "yolov8", .type = NMS_FLOAT32, .device = NMS_CPU, .tensor = {output, 3, {1, 6, 3}}};
  nms_detect_options options = nms_detect_defaults();
  options.max_out = kSlots;

  int32_t count = 0;
  float boxes[kSlots][4];
  float scores[kSlots];
  int32_t classes[kSlots];
  const nms_detections found = {
      .counts = &count, .boxes = boxes[0], .scores = scores, .classes = classes};

  /* One workspace serves every later call with this shape and these options. */
  size_t bytes = 0;
  nms_status status = nms_detect_workspace_size(&head, &options, &bytes);
  void* workspace = malloc(bytes);
  if (status == NMS_OK) status = nms_detect(&head, &options, &found, workspace, bytes, NULL);
  free(workspace);
  if (status != NMS_OK) {
    fprintf(stderr, "%s\n", nms_last_error());
    return 1;
  }
  for (int32_t i = 0; i < count; ++i) printf("%d %g %g\n", classes[i], scores[i], boxes[i][0]);
  return 0;
}
