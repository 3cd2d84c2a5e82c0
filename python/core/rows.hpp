// The columns of a box set, as Python passed them.
#pragma once

#include <optional>

#include "python/core/session.hpp"

namespace nms::python {

inline constexpr const char* kMisfitComplaint =
    "classes and images must be whole numbers that fit in int32";

enum class BoxForm { axis_aligned, rotated, either };

struct RowArrays {
  // `classes` and `images` may be None.
  RowArrays(Session& session, BoxForm form, nanobind::handle given_boxes,
            nanobind::handle given_scores, const char* classes_name, nanobind::handle given_classes,
            nanobind::handle given_images)
      : boxes(session.read("boxes", given_boxes)), scores(session.read("scores", given_scores)) {
    const bool has_five = boxes.axes() == 2 && boxes.shape()[1] == 5;
    if (boxes.shape() == Sizes{0}) {
      // An empty list has lost its width, and torchvision takes it.
    } else if (form == BoxForm::rotated || (form == BoxForm::either && has_five)) {
      angles = boxes.require_shape({kAnySize, 5}, "[N, 5]").columns(4, 1);
      boxes = boxes.columns(0, 4);
    } else {
      boxes.require_shape({kAnySize, 4},
                          has_five ? "[N, 4], or [N, 5] with rotated=True" : "[N, 4]");
    }
    count = boxes.require_floats().length(0);
    scores.require_shape({count}, "[N]").require_floats();
    const auto read_ids = [&](const char* name, nanobind::handle ids, std::optional<Array>& array) {
      if (!ids.is_none()) array.emplace(session.read(name, ids)).require_shape({count}, "[N]");
    };
    read_ids(classes_name, given_classes, classes);
    read_ids("images", given_images, images);
  }

  // Complete after the session's convert().
  template <class T>
  BoxInput<T> input(Session& session) const {
    return {count,
            reinterpret_cast<const Box<T>*>(session.dense<T>(boxes, alignof(Box<T>))),
            session.dense<T>(scores),
            classes ? session.dense<std::int32_t>(*classes) : nullptr,
            images ? session.dense<std::int32_t>(*images) : nullptr,
            angles ? session.dense<T>(*angles) : nullptr};
  }

  Array boxes;
  Array scores;
  std::optional<Array> classes;
  std::optional<Array> images;
  std::optional<Array> angles;
  std::int32_t count = 0;
};

}  // namespace nms::python
