// Lays a detector's predictions out as a head, in any layout and type.
#pragma once

#include "datasets/heads/head_set.hpp"

namespace nms::datasets {

struct HeadSizes {
  std::int32_t images;
  std::int32_t anchors;
  std::int32_t classes;
  std::int32_t extras = 0;
};

// Each layout takes the part of a prediction that it has a place for.
class HeadWriter {
 public:
  struct Place {
    std::int32_t image;
    std::int32_t anchor;
  };

  // Without `num_classes`, the head is read as it was written.
  HeadWriter(const HeadSizes& sizes, Layout layout, HeadType type,
             std::optional<std::int32_t> num_classes);

  // `box` is cx, cy, w and h.
  void set_anchor(Place place, const std::array<float, 4>& box, float objectness, float angle = 0);
  void set_class(Place place, std::int32_t label, float probability, float objectness);
  void set_extra(Place place, std::int32_t channel, float value);

  HeadSet finish() && { return std::move(set_); }

 private:
  void store(const Channels& channels, Place place, std::int32_t channel, float value);

  HeadSet set_;
  Head head_;
};

}  // namespace nms::datasets
