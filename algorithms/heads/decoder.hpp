// What a head's numbers mean, for CPU and GPU code. A candidate is an anchor and a class whose
// score passes the filter. Candidates rank by score, and then by anchor and class.
#pragma once

#include "algorithms/heads/detect.hpp"
#include "algorithms/heads/numbers.hpp"

namespace nms::heads {

// A candidate as one number, which is lower for a better rank. No two of an image are equal.
using Key = unsigned long long;  // CUDA's atomics take this type.

inline constexpr Key kNoKey = ~Key{0};

struct Candidate {
  std::int32_t anchor;
  std::int32_t label;  // 0 in an NMS-free head, whose class is one of its channels.
  float score;
};

// It is passed to kernels by value, so that a call copies nothing to the GPU.
struct ClassFilter {
  static constexpr std::int32_t kClasses = 8192;

  NMS_HOST_DEVICE bool allows(std::int32_t label) const {
    return !is_used ||
           (label >= 0 && label < kClasses && (bits[label / 32] >> label % 32 & 1) != 0);
  }

  bool is_used = false;
  std::uint32_t bits[kClasses / 32] = {};  // NOLINT(*-avoid-c-arrays): device code reads it.
};

// The best class of an anchor is the least of its votes. A NaN wins, so it drops the anchor.
NMS_HOST_DEVICE inline Key vote_for(std::int32_t label, float score) {
  return (score == score ? Key{score_key(score)} << 32 : 0) | static_cast<std::uint32_t>(label);
}

NMS_HOST_DEVICE inline float score_in(Key key) {
  constexpr std::uint32_t kMagnitude = 0x7FFFFFFF;
  const auto bits = static_cast<std::uint32_t>(key >> 32);
  return copy_bits<float>(bits > kMagnitude ? bits : bits ^ kMagnitude);
}

struct Decoder {
  Head head;
  bool multi_label;
  bool logits;
  bool rounds_corners;
  float least_score;  // The lowest that passes the filter.
  float least_raw;    // The lowest number in the head that can give such a score.
  TieOrder ties;
  std::int32_t top_k;
  std::int32_t max_out;
  const float* scales;
  const float* offsets;

  NMS_HOST_DEVICE float load(const Channels& channels, std::int32_t image, std::int32_t anchor,
                             std::int32_t channel = 0) const {
    return load_as_float(channels.data, channels.index_of(image, anchor, channel), head.type);
  }

  NMS_HOST_DEVICE bool passes(float score) const { return score >= least_score; }

  // False for nearly all of a head. A NaN must be looked at.
  NMS_HOST_DEVICE bool may_pass(float raw) const { return !(raw < least_raw); }

  NMS_HOST_DEVICE float activated(float raw) const { return logits ? sigmoid(raw) : raw; }

  // An anchor has no candidate unless this passes too.
  NMS_HOST_DEVICE float objectness(std::int32_t image, std::int32_t anchor) const {
    return activated(load(head.objectness, image, anchor));
  }

  NMS_HOST_DEVICE float score(std::int32_t image, std::int32_t anchor, std::int32_t label) const {
    const float own = activated(load(head.scores, image, anchor, label));
    return head.has_objectness ? rounded_product(own, objectness(image, anchor)) : own;
  }

  // A class that is no int32 counts as -1.
  NMS_HOST_DEVICE std::int32_t class_of(std::int32_t image, const Candidate& one) const {
    if (!head.is_nms_free) return one.label;
    const float label = load(head.labels, image, one.anchor);
    return fabsf(label) < 0x1p31F ? static_cast<std::int32_t>(label) : -1;
  }

  // Whether an anchor's best class, or any class under multi-label, is a candidate.
  NMS_HOST_DEVICE bool admits(std::int32_t image, const Candidate& one,
                              const ClassFilter& filter) const {
    return passes(one.score) && (!filter.is_used || filter.allows(class_of(image, one)));
  }

  // Corners, or the centre and size of an oriented box.
  NMS_HOST_DEVICE Box<float> box(std::int32_t image, const Candidate& one) const {
    Channels own = head.boxes;
    own.first += one.label * head.box_class_stride;
    const Box<float> four{load(own, image, one.anchor, 0), load(own, image, one.anchor, 1),
                          load(own, image, one.anchor, 2), load(own, image, one.anchor, 3)};
    if (head.has_corners || head.is_oriented) return four;
    const float half_width = narrowed(rounded_product(four.x2, 0.5F));
    const float half_height = narrowed(rounded_product(four.y2, 0.5F));
    return {narrowed(four.x1 - half_width), narrowed(four.y1 - half_height),
            narrowed(four.x1 + half_width), narrowed(four.y1 + half_height)};
  }

  NMS_HOST_DEVICE float angle(std::int32_t image, const Candidate& one) const {
    return head.is_oriented ? load(head.angles, image, one.anchor) : 0;
  }

  // An invalid candidate is dropped before top_k counts it.
  NMS_HOST_DEVICE bool is_valid(std::int32_t image, const Candidate& one,
                                const Box<float>& its_box) const {
    return is_finite(its_box.x1) && is_finite(its_box.y1) && is_finite(its_box.x2) &&
           is_finite(its_box.y2) && is_finite(angle(image, one));
  }

  // A candidate's place among all of an image's scores, anchor by anchor.
  NMS_HOST_DEVICE std::int32_t place_in(Key key) const {
    return ties.row_at(static_cast<std::int32_t>(key), head.anchors * head.classes);
  }

  // An NMS-free head stays in its own order.
  NMS_HOST_DEVICE Key key_of(const Candidate& one) const {
    const std::int32_t place =
        ties.row_at(one.anchor * head.classes + one.label, head.anchors * head.classes);
    return (head.is_nms_free ? 0 : Key{score_key(one.score)} << 32) |
           static_cast<std::uint32_t>(place);
  }

  NMS_HOST_DEVICE Candidate candidate_of(std::int32_t image, Key key) const {
    const std::int32_t place = place_in(key);
    const std::int32_t anchor = place / head.classes;
    return {anchor, place - anchor * head.classes,
            head.is_nms_free ? score(image, anchor, 0) : score_in(key)};
  }

  // The most candidates that one anchor can have.
  NMS_HOST_DEVICE std::int32_t candidates_per_anchor() const {
    return multi_label ? head.classes : 1;
  }

  // The most rows of one image that can reach NMS.
  NMS_HOST_DEVICE std::int32_t rows_per_image() const {
    return lesser(head.anchors * candidates_per_anchor(), top_k);
  }

 private:
  NMS_HOST_DEVICE float narrowed(float value) const {
    return rounds_corners ? rounded_to(head.type, value) : value;
  }
};

}  // namespace nms::heads

namespace nms {

struct HeadCall {
  heads::Decoder decoder;
  heads::ClassFilter filter;
  Rule rule;  // For the candidates that top_k has left. It has no filter of its own.
  int threads = 1;
  Detections detections{};
  Workspace workspace{};
  Stream stream = nullptr;
};

}  // namespace nms
