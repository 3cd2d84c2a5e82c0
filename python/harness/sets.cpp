// Box sets between arrays and files.
#include "python/harness/sets.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "algorithms/require.hpp"
#include "datasets/bounding_boxes.hpp"
#include "datasets/catalog.hpp"
#include "datasets/formats/writer.hpp"
#include "datasets/images/catalog.hpp"
#include "datasets/shape_names.hpp"
#include "harness/cli/files.hpp"
#include "harness/cli/sweep.hpp"
#include "python/core/arguments.hpp"
#include "python/core/rows.hpp"
#include "python/harness/module.hpp"
#include "python/harness/owned.hpp"
#include "reports/atomic_file.hpp"
#include "reports/text.hpp"

namespace nms::python {
namespace {

namespace nb = nanobind;
using Path = std::filesystem::path;

nb::object host_columns(nb::handle kind, const nb::tuple& columns) {
  return std::visit([](auto set) { return columns_of(std::move(set)); }, host_set(kind, columns));
}

nb::object load(const Path& path, std::uint64_t seed, std::optional<std::string> columns,
                const std::optional<std::string>& head, std::optional<bool> is_wide,
                const std::optional<std::string>& shape, std::optional<std::int32_t> num_classes,
                bool no_angle) {
  const std::string name = path;
  require(!head || !columns, "head goes without columns");
  datasets::ReadOptions options{.columns = std::move(columns), .num_classes = num_classes};
  if (shape) {
    const BoxShape named = find_shape(*shape);
    options.rotated = named == BoxShape::rotated;
    if (!options.rotated) options.shape = named;
  }
  if (head) options.head = find_layout(*head);
  options.no_angle = no_angle;
  std::optional<datasets::Precision> precision;
  if (is_wide) precision = *is_wide ? datasets::Precision::f64 : datasets::Precision::f32;
  datasets::AnyLoaded any;
  {
    const nb::gil_scoped_release unlocked;
    require(!datasets::names_picture(name),
            (name + " is an image or an edge set, not a box set").c_str());
    any = datasets::load_any(name, seed, options, precision);
  }
  const auto convert = [prefix = name + ": "](auto& loaded) {
    for (const std::string& warning : loaded.warnings) {
      const std::string text = reports::printable(prefix + warning);
      if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", text.c_str()) != 0) throw nb::python_error();
    }
    nb::list model_names;
    for (const std::string& model : loaded.names.models)
      model_names.append(nb::steal(PyUnicode_DecodeFSDefault(model.c_str())));
    return columns_of(std::move(loaded.set)) + nb::make_tuple(nb::tuple(model_names));
  };
  return std::visit(convert, any);
}

void save(const Path& path, nb::handle kind, const nb::tuple& columns) {
  const datasets::OutputFormat format = datasets::output_format_of(path);
  const harness::AnyBoxSet rows = host_set(kind, columns);
  const nb::gil_scoped_release unlocked;
  reports::write_atomically(
      path, std::visit([&](const auto& set) { return encoded(set, format); }, rows));
}

std::optional<std::string> first_invalid(nb::handle kind, const nb::tuple& columns) {
  return std::visit([](const auto& set) { return first_invalid_value(set); },
                    host_set(kind, columns));
}

}  // namespace

harness::AnyBoxSet host_set(nb::handle kind, const nb::tuple& columns) {
  Session session(kind);
  ShapeColumn shapes(session, columns[0]);
  const auto stated = unless_none<std::string_view>(text_of, "shape", columns[5]);
  const BoxShape told = shapes.has_five_columns() ? BoxShape::rotated : shapes.told_shape();
  const BoxShape shape = stated ? find_shape(datasets::lower_case(std::string(*stated))) : told;
  const RowArrays rows(session, shapes, shape, stated.has_value(), columns[1],
                       {"classes", columns[2], columns[3], columns[4]});
  session.require_waiting();
  const auto copy_out = [&]<class T>(T /*type*/) -> harness::AnyBoxSet {
    const BoxInput<T> input = rows.input<T>(session);
    const nb::gil_scoped_release unlocked;
    const auto copy = [&](const auto* items, std::size_t count) {
      return host_copy(items, count, session.device(), session.stream());
    };
    const Misfits misfits = session.convert();
    for (const std::int32_t flag : copy(misfits.flags, misfits.count))
      if (flag != 0) rows.refuse_misfit(session.device());
    const std::size_t count = input.count;
    const Masks& masks = input.masks;
    datasets::BoxSet<T> set{
        copy(input.boxes, count),
        copy(input.scores, count),
        copy(input.classes, count),
        copy(input.images, count),
        copy(input.angles, count),
        copy(input.models, count),
        comes_as_boxes(shape) ? BoxShape::axis_aligned : shape,
        copy(input.coordinates, count * numbers_per_row(shape)),
        {copy(masks.pixels, count * masks.height * masks.width), masks.height, masks.width}};
    if (!comes_as_boxes(shape)) set_bounding_boxes(set);
    return set;
  };
  return rows.in_precision(copy_out);
}

void define_sets(nb::module_& module) {
  module.def("host_columns", host_columns);
  define_open(module, "load", load);
  module.def("save", save);
  module.def("stated_shape", [](const nb::dict& keywords) -> std::optional<std::string> {
    const std::optional<BoxShape> shape = stated_shape(keywords);
    return shape ? std::optional(name_of(*shape)) : std::nullopt;
  });
  module.def("generator_of", [](const std::string& shape) {
    return std::string(datasets::names_of(find_shape(shape)).generator);
  });
  module.def("first_invalid", first_invalid);
  module.def("dataset_names", [](const std::vector<Path>& lists) {
    const auto names =
        harness::expand_datasets({lists.begin(), lists.end()}, datasets::default_names());
    nb::list raw;  // As bytes, since a Path would lose the "./" that tells a file from a set.
    for (const std::string& name : names) raw.append(nb::bytes(name.data(), name.size()));
    return raw;
  });
  module.def("typed_set_name", [](const Path& typed) {
    const std::string name = harness::typed_set_name(typed);
    return nb::bytes(name.data(), name.size());
  });
  module.def("require_set_output", [](const Path& path) {
    datasets::output_format_of(path);
    reports::require_writable(path);
  });
}

}  // namespace nms::python
