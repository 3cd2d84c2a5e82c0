// A head's candidates as a box set, for the judges that take rows: the replay and the annotations.
#pragma once

#include "datasets/box_set.hpp"
#include "datasets/heads/head_set.hpp"
#include "harness/checking/answer.hpp"
#include "harness/heads/detections.hpp"

namespace nms::harness {

// The library's decoder, set up to read boxes and to fill slots as these options ask.
heads::Decoder decoder_for(const Head& head, const DetectOptions& options);

class HeadCandidates {
 public:
  // Those that pass the score filter, anchor by anchor. top_k is left to the rule.
  HeadCandidates(const datasets::HeadSet& set, const DetectOptions& options);

  // Its images are numbered as in the whole recorded head.
  const datasets::Loaded& loaded() const { return loaded_; }

  // -1 for a detection that is no candidate.
  Rows rows_of(const HeadAnswer& answer) const;

  // About how many pairs of one image and class a quadratic method has to measure.
  double pairs(const Rule& rule) const;

 private:
  using Place = std::array<std::int32_t, 3>;  // The image, the anchor and the class.

  void add_anchor(const heads::Decoder& decoder, const TypedRule<float>& rule, std::int32_t image,
                  std::int32_t anchor);

  datasets::Loaded loaded_;
  std::vector<Place> places_;
};

}  // namespace nms::harness
