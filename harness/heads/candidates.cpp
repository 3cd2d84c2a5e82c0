#include "harness/heads/candidates.hpp"

#include <algorithm>
#include <map>

#include "datasets/input_error.hpp"

namespace nms::harness {

heads::Decoder decoder_for(const Head& head, const DetectOptions& options) {
  heads::Decoder decoder = datasets::plain_decoder(head);
  decoder.multi_label = options.multi_label;
  decoder.rounds_corners = options.rounds_corners;
  decoder.max_out = options.rule.max_out.value_or(0);
  return decoder;
}

HeadCandidates::HeadCandidates(const datasets::HeadSet& set, const DetectOptions& options) {
  const heads::Decoder decoder = decoder_for(set.view(), options);
  const TypedRule<float> rule(options.rule);
  for (std::int32_t image = 0; image < decoder.head.images; ++image) {
    for (std::int32_t anchor = 0; anchor < decoder.head.anchors; ++anchor)
      add_anchor(decoder, rule, image, anchor);
    datasets::require_within_row_limit(places_.size());
  }
  for (const Place& place : places_) loaded_.set.images.push_back(set.first_image + place[0]);
}

void HeadCandidates::add_anchor(const heads::Decoder& decoder, const TypedRule<float>& rule,
                                std::int32_t image, std::int32_t anchor) {
  const Head& head = decoder.head;
  if (head.has_objectness && !rule.admits({}, decoder.objectness(image, anchor))) return;
  const std::int32_t first = decoder.multi_label ? 0 : datasets::best_class(decoder, image, anchor);
  const std::int32_t end = decoder.multi_label ? head.classes : first + 1;
  for (std::int32_t label = first; label < end; ++label) {
    const heads::Candidate one{anchor, label, decoder.score(image, anchor, label)};
    if (!rule.admits({}, one.score)) continue;
    const Box<float> box = decoder.box(image, one);
    if (!decoder.is_valid(image, one, box)) continue;
    datasets::BoxSet<float>& set = loaded_.set;
    set.boxes.push_back(box);
    set.scores.push_back(one.score);
    set.classes.push_back(decoder.class_of(image, one));
    if (head.is_oriented) set.angles.push_back(decoder.angle(image, one));
    places_.push_back({image, anchor, set.classes.back()});
  }
}

Rows HeadCandidates::rows_of(const HeadAnswer& answer) const {
  Rows rows;
  for (const HeadDetection& one : answer) {
    const Place place = {one.image, one.anchor, one.label};
    const auto found = std::ranges::lower_bound(places_, place);
    const bool is_there = found != places_.end() && *found == place;
    rows.push_back(is_there ? static_cast<std::int32_t>(found - places_.begin()) : -1);
  }
  return rows;
}

double HeadCandidates::pairs(const Rule& rule) const {
  std::map<std::int32_t, double> in_image;
  std::map<std::pair<std::int32_t, std::int32_t>, double> in_class;
  for (const auto& [image, anchor, label] : places_) {
    ++in_image[image];
    ++in_class[{image, rule.agnostic ? 0 : label}];
  }
  double pairs = 0;
  for (const auto& [group, count] : in_class) {
    const double left =
        count * std::min(1.0, rule.top_k.value_or(kNoLimit) / in_image[group.first]);
    pairs += left * left / 2;
  }
  return pairs;
}

}  // namespace nms::harness
