// The columns of a box set, as Python passed them.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "python/core/shape_column.hpp"

namespace nms::python {

// Each may be None.
struct IdColumns {
  const char* classes_name;
  nanobind::handle classes;
  nanobind::handle images;
  nanobind::handle models;
};

struct RowArrays {
  // `given_shapes` must outlive this.
  RowArrays(Session& session, ShapeColumn& given_shapes, BoxShape shape, bool is_stated,
            nanobind::handle given_scores, const IdColumns& ids)
      : shapes(given_shapes), scores(session.read("scores", given_scores)) {
    given_shapes.take_as(shape, is_stated, scores);
    count = shapes.count();
    scores.require_shape({count}, "[N]").require_floats();
    const auto read_ids = [&](const char* name, nanobind::handle given,
                              std::optional<Array>& array) {
      if (!given.is_none()) array.emplace(session.read(name, given)).require_shape({count}, "[N]");
    };
    read_ids(ids.classes_name, ids.classes, classes);
    read_ids("images", ids.images, images);
    read_ids("models", ids.models, models);
  }

  // Calls use(value) with a double if the coordinates or the scores are, and else with a float.
  template <class Use>
  auto in_precision(Use use) const {
    return shapes.is_float64() ? use(double{}) : in_precision_of(use, scores);
  }

  // Complete after the session's convert().
  template <class T>
  BoxInput<T> input(Session& session) const {
    const auto ids = [&](const std::optional<Array>& array) {
      return array ? session.dense<std::int32_t>(*array) : nullptr;
    };
    BoxInput<T> rows{.count = count,
                     .scores = session.dense<T>(scores),
                     .classes = ids(classes),
                     .images = ids(images),
                     .models = ids(models)};
    shapes.lay_out(session, rows);
    return rows;
  }

  // For a session whose convert() has found a misfit. The host cannot read a GPU's arrays, so there
  // the message names each column that may hold it.
  [[noreturn]] void refuse_misfit(Device device) const {
    std::string suspects;
    for (const std::optional<Array>* ids : {&classes, &images, &models}) {
      if (!*ids || (*ids)->items().element == Element::i32) continue;
      if (device == Device::cpu) (*ids)->require_int32_values();
      suspects += (suspects.empty() ? "" : " and ") + std::string((*ids)->name());
    }
    throw std::invalid_argument(suspects + " must hold whole numbers that fit in int32");
  }

  const ShapeColumn& shapes;
  Array scores;
  std::optional<Array> classes;
  std::optional<Array> images;
  std::optional<Array> models;
  std::int32_t count = 0;
};

}  // namespace nms::python
