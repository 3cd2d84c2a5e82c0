// Candidates as the input of a box method, for CPU and GPU code.
#pragma once

#include "algorithms/arena.hpp"
#include "algorithms/heads/writer.hpp"

namespace nms::heads {

// An image's rows go anchor by anchor, so that the method breaks ties as the keys do.
struct CandidateRows {
  CandidateRows(Arena& arena, const HeadCall& call, std::int32_t rows, bool has_images)
      : capacity(rows),
        boxes(arena.take<Box<float>>(rows)),
        scores(arena.take<float>(rows)),
        labels(arena.take<std::int32_t>(rows)),
        anchors(arena.take<std::int32_t>(rows)),
        images(has_images ? arena.take<std::int32_t>(rows) : nullptr),
        angles(call.decoder.head.is_oriented ? arena.take<float>(rows) : nullptr),
        new_scores(call.rule.variant.changes_scores() ? arena.take<float>(rows) : nullptr),
        kept{arena.take<std::int32_t>(rows), arena.take<std::int32_t>(1)} {}

  static Shape shape_of(const HeadCall& call, std::int32_t rows, bool has_images) {
    return {rows, call.decoder.head.classes > 1, has_images, call.decoder.rows_per_image()};
  }

  NMS_HOST_DEVICE void set(std::int32_t row, const Decoder& decoder, std::int32_t image,
                           Key key) const {
    const Candidate one = decoder.candidate_of(image, key);
    boxes[row] = decoder.box(image, one);
    scores[row] = one.score;
    labels[row] = one.label;
    anchors[row] = one.anchor;
    if (images != nullptr) images[row] = image;
    if (angles != nullptr) angles[row] = decoder.angle(image, one);
  }

  BoxInput<float> input(const Head& head) const {
    return {capacity, boxes, scores, head.classes > 1 ? labels : nullptr, images, angles};
  }

  Output output() const {
    Output to{kept.rows, kept.count};
    if (new_scores != nullptr) to.scores = new_scores;
    return to;
  }

  // The entry at that place of the method's answer.
  NMS_HOST_DEVICE Candidate kept_at(std::int32_t place) const {
    const std::int32_t row = kept.rows[place];
    return {anchors[row], labels[row], new_scores != nullptr ? new_scores[place] : scores[row]};
  }

  std::int32_t capacity;
  Box<float>* boxes;
  float* scores;
  std::int32_t* labels;
  std::int32_t* anchors;
  std::int32_t* images;
  float* angles;
  float* new_scores;
  KeptRows kept;
};

}  // namespace nms::heads
